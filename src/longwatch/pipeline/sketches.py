"""The index's tier of sketches, which is made from its points and found without following any track."""

import json
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from longwatch.events.cloud import Cloud, Projection, places_of
from longwatch.features.packing import unpack_points
from longwatch.features.points import POINT, Points
from longwatch.features.settings import FeatureSettings
from longwatch.features.sketches import Sketch
from longwatch.motion.settings import STEPS_PER_SECOND
from longwatch.pipeline.footage import Footage, PointKey
from longwatch.pipeline.library import Job, Library, index_key
from longwatch.pipeline.reading import Rows
from longwatch.pipeline.recordings import Recording
from longwatch.spans import Span, shared_spans

_TIER = "sketches"
_REVISION = 1


def index_sketches(library: Library, videos: Sequence[Footage]) -> None:
    """Sketch what is not yet sketched, and set each video's `point_keys`."""
    lacking = [footage for footage in videos if footage.chunks and not _recall(library, footage)]
    library.index_points(lacking, FeatureSettings())
    jobs = [job for footage in lacking if not footage.error for job in _jobs(library, footage)]
    library.fill(_TIER, "Sketching it", jobs)
    for footage in lacking:
        if footage.chunks and not footage.lost:
            listed = json.dumps([(chunk.fingerprint, span, key) for chunk, span, key in footage.point_keys])
            library.store.save_chunk(
                _list_key(library, footage), _TIER, footage.chunks[0].fingerprint, listed.encode(), whole=True
            )


def sketched_points(library: Library, footage: Footage, span: Span) -> Points:
    """In time order."""
    points = np.concatenate(
        [np.empty(0, POINT), *(one.points() for one in _sketches(library, footage, span))]
    )
    points = points[
        (span[0] * STEPS_PER_SECOND <= points["step"]) & (points["step"] < span[1] * STEPS_PER_SECOND)
    ]
    return points[np.argsort(points["step"], kind="stable")]


def sketched_cloud(library: Library, recording: Recording, span: Span, projection: Projection) -> Cloud:
    """The points within a span, timed from its start. Their stored values are never rebuilt, which is slow."""
    places, codes = [np.empty((0, 5))], [projection.encode(np.empty(0, POINT)["values"])]
    for footage, offset_seconds in recording.parts_within(span):
        for sketch in _sketches(library, footage, (span[0] - offset_seconds, span[1] - offset_seconds)):
            heads, coordinates, basis = sketch.factors()
            here = places_of(heads)
            here[:, 0] += offset_seconds - span[0]
            within = slice(*np.searchsorted(here[:, 0], [0, span[1] - span[0]]))
            places.append(here[within])
            codes.append(projection.after(basis).encode(coordinates[within]))
    cloud = Cloud(np.concatenate(places), np.concatenate(codes))
    if (np.diff(cloud.places[:, 0]) < 0).any():  # where two files meet
        order = np.argsort(cloud.places[:, 0], kind="stable")
        return Cloud(cloud.places[order], cloud.codes[order])
    return cloud


def _sketches(library: Library, footage: Footage, span: Span) -> Iterator[Sketch]:
    return (Sketch(library.rows(_sketch_key(key))) for key in footage.point_keys_within(span))


def _sketch_key(point_key: str) -> str:
    return index_key(_TIER, _REVISION, point_key)


def _list_key(library: Library, footage: Footage) -> str:
    fingerprints = [chunk.fingerprint for chunk in footage.chunks]
    return index_key(_TIER, _REVISION, library.motion, FeatureSettings(), fingerprints)


def _recall(library: Library, footage: Footage) -> bool:
    if not library.store.has_whole(list_key := _list_key(library, footage)):
        return False
    chunks = {chunk.fingerprint: chunk for chunk in footage.chunks}
    footage.point_keys = [
        PointKey(chunks[fingerprint], (start, end), key)
        for fingerprint, (start, end), key in json.loads(library.rows(list_key))
    ]
    return all(library.store.has_whole(_sketch_key(one.key)) for one in footage.point_keys)


def _jobs(library: Library, footage: Footage) -> Iterator[Job]:
    def sketch(span: Span, key: str) -> Rows:
        lost = [gap for gap in footage.lost if shared_spans([gap[:2]], [span])]
        return library.runner.call(partial(_pooled, library.rows(key)), footage.path), lost

    for chunk, span, key in footage.point_keys:
        # Inflating them would be a quarter of a search.
        yield Job(footage, chunk, _sketch_key(key), partial(sketch, span, key), compressed=False)


def _pooled(packed_points: bytes) -> bytes:
    return Sketch.of(unpack_points(packed_points)).packed
