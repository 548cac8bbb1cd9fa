"""Videos seen through the index: each tier is read from the pixels once, when first asked for."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from longwatch.errors import VideoError
from longwatch.features.packing import unpack_points
from longwatch.features.pieces import cut_pieces
from longwatch.features.points import POINT, Points
from longwatch.features.settings import FeatureSettings
from longwatch.index.store import Store
from longwatch.motion.blobs import N_COLUMNS, STEP, Blobs
from longwatch.motion.candidates import Candidates, find_candidates
from longwatch.motion.settings import STEPS_PER_SECOND, MotionSettings
from longwatch.motion.things import Thing, follow_things
from longwatch.pipeline.footage import Footage, PointKey
from longwatch.pipeline.reading import Read, Rows, read_blobs, read_chunk, read_points
from longwatch.runner import Runner, runner_for
from longwatch.spans import Span
from longwatch.types import Progress, StrPath, UnreadSpan, or_silent
from longwatch.video.plan import Chunk, VideoPlan, plan_video
from longwatch.video.pool import ReaderPool, stretch_of

_REVISION = 14
"""Raised whenever a change to reading, segmenting or describing makes indexed results stale."""


class _Lookup(NamedTuple):
    path: Path
    stamp: str
    plan: VideoPlan | None


class Job(NamedTuple):
    """The reading of one chunk. With no key there is nothing to read."""

    footage: Footage
    chunk: Chunk
    key: str
    read: Callable[[], Rows]
    compressed: bool = True


class PackedPoints(NamedTuple):
    """A span's points as the index keeps them: a third of the size, for sending to a worker."""

    chunks: list[bytes]
    span: Span

    def unpack(self) -> Points:
        """In time order."""
        points = np.concatenate([np.empty(0, POINT), *map(unpack_points, self.chunks)])
        first, stop = np.searchsorted(points["step"], np.multiply(self.span, STEPS_PER_SECOND))
        return points[first:stop]


class Library:
    """The tiers of the index, filled on demand and in parallel."""

    def __init__(
        self,
        store: Store,
        runner: Runner,
        readers: ReaderPool,
        motion: MotionSettings,
        progress: Progress | None,
    ) -> None:
        self.runner = runner
        self.progress = or_silent(progress)
        self.store, self.motion, self._readers = store, motion, readers

    def open(self, paths: Sequence[Path], raw_fps: float | None = None) -> list[Footage]:
        """Plan each video. One that cannot be read gets an `error`, and stops nothing."""
        opened = []
        lookups = (self._look_up(path, raw_fps) for path in paths)
        for footage in self.runner.map(
            partial(self._open, raw_fps=raw_fps), lookups, lambda one: bool(one.plan)
        ):
            opened.append(footage)
            self.progress("Opening videos", len(opened), len(paths))
        return opened

    def index_tracks(self, videos: Sequence[Footage]) -> None:
        read = partial(read_blobs, motion=self.motion)
        jobs = [
            self.job(footage, chunk, self._track_key(chunk), read, draft=True)
            for footage in videos
            for chunk in footage.chunks
        ]
        self.fill("tracks", "Finding motion", jobs)

    def fill(self, tier: str, stage: str, jobs: Sequence[Job]) -> None:
        """Run the jobs whose results are not yet in the index."""
        self._fill(tier, stage, jobs, sum(_seconds(job.chunk) for job in jobs))

    def rows(self, key: str) -> bytes:
        return self.store.rows(key)

    def job(
        self,
        footage: Footage,
        chunk: Chunk,
        key: str,
        read: Read,
        *,
        draft: bool = False,
        bulky: Sequence[object] = (),
    ) -> Job:
        """A job that reads pixels, here or on a worker. See `Runner.call` for what `read` and `bulky` must be."""
        return Job(footage, chunk, key, partial(self._read, footage, chunk, read, draft, bulky))

    def candidates(self, footage: Footage) -> Candidates:
        """The candidates of a video whose tracks are indexed; none for one that could not be read."""
        frame_seconds = footage.plan.frame_seconds if footage.plan else 0
        return find_candidates(self._blobs(footage), frame_seconds, self.motion)

    def things(self, parts: Sequence[tuple[Footage, float]]) -> Iterator[Thing]:
        """Follow things through indexed videos, each given with the seconds at which it starts on one timeline."""
        frame_seconds = max(footage.plan.frame_seconds if footage.plan else 0 for footage, _ in parts)
        return follow_things((self._blobs(*part) for part in parts), frame_seconds, self.motion)

    def _blobs(self, footage: Footage, offset_seconds: float = 0) -> Blobs:
        packed = b"".join(self.store.rows(self._track_key(chunk)) for chunk in footage.chunks)
        blobs = np.frombuffer(bytearray(packed), np.int32).reshape(-1, N_COLUMNS)
        blobs[:, STEP] += round(offset_seconds * STEPS_PER_SECOND)
        return blobs

    def index_points(
        self,
        videos: Sequence[Footage],
        features: FeatureSettings,
        wanted: Callable[[Footage, Span], bool] = lambda *_: True,
    ) -> None:
        """Describe the candidates in the wanted chunks. Chunks in which nothing moved are not decoded again."""
        self.index_tracks(videos)
        chunks = [[c for c in f.chunks if wanted(f, (c.start_seconds, c.end_seconds))] for f in videos]
        jobs = (self._point_jobs(*pair, features) for pair in zip(videos, chunks, strict=True))
        self._fill(
            "points",
            "Describing it",
            chain.from_iterable(jobs),
            sum(map(_seconds, chain.from_iterable(chunks))),
        )

    def points(self, footage: Footage, span: Span = (-math.inf, math.inf)) -> Points:
        """The indexed points within a span, in time order."""
        return self.packed_points(footage, span).unpack()

    def packed_points(self, footage: Footage, span: Span = (-math.inf, math.inf)) -> PackedPoints:
        return PackedPoints(list(map(self.store.rows, footage.point_keys_within(span))), span)

    def _look_up(self, path: Path, raw_fps: float | None) -> _Lookup:
        try:
            status = path.stat()
            stamp = f"{_REVISION} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {raw_fps}"
        except OSError:
            stamp = ""  # planning names the cause
        if saved := self.store.plan(path, stamp):
            with suppress(ValueError, KeyError, TypeError):  # a damaged plan is made again
                return _Lookup(path, stamp, VideoPlan.from_json(saved))
        return _Lookup(path, stamp, None)

    def _open(self, lookup: _Lookup, raw_fps: float | None) -> Footage:
        path, stamp, plan = lookup
        if not plan:
            try:
                plan = self.runner.call(partial(plan_video, path, raw_fps=raw_fps), path, reads=True)
            except VideoError as error:
                return Footage(path, None, str(error))
            self.store.save_plan(path, stamp, plan.to_json())
        return Footage(path, plan, stamp=stamp)

    def _read(self, footage: Footage, chunk: Chunk, read: Read, draft: bool, bulky: Sequence[object]) -> Rows:
        assert footage.plan
        stretch = stretch_of(footage.path, footage.stamp, footage.plan, chunk)
        work = partial(read_chunk, read, stretch, chunk, self._readers, draft)
        return self.runner.call(work, footage.path, reads=True, bulky=bulky)

    def _track_key(self, chunk: Chunk) -> str:
        return index_key("tracks", self.motion, chunk.fingerprint)

    def _point_jobs(
        self, footage: Footage, chunks: Sequence[Chunk], features: FeatureSettings
    ) -> Iterator[Job]:
        if (plan := footage.plan) is None or footage.error:
            return
        candidates = self.candidates(footage)
        # Pieces reach a little into the chunks on either side.
        around = {
            chunk.start_seconds: plan.chunks[max(n - 1, 0) : n + 2] for n, chunk in enumerate(plan.chunks)
        }
        footage.point_keys.clear()
        for chunk in chunks:
            steps = range(
                math.ceil(chunk.start_seconds * STEPS_PER_SECOND),
                math.ceil(chunk.end_seconds * STEPS_PER_SECOND),
            )
            pieces = list(cut_pieces(candidates, steps, (plan.height_px, plan.width_px), features))
            digest = hashlib.blake2b(b"".join(piece.to_bytes() for piece in pieces)).hexdigest()
            key = index_key(
                "points", features, [near.fingerprint for near in around[chunk.start_seconds]], digest
            )
            if pieces:
                span = pieces[0].first_step / STEPS_PER_SECOND, pieces[-1].last_step / STEPS_PER_SECOND
                footage.point_keys.append(PointKey(chunk, span, key))
            read = partial(read_points, pieces=pieces, features=features)
            yield self.job(footage, chunk, key if pieces else "", read)

    def _fill(self, tier: str, stage: str, jobs: Iterable[Job], total_seconds: float) -> None:
        done_seconds = 0.0
        jobs = (job._replace(key="") if self.store.has_whole(job.key) else job for job in jobs)
        for job, unread in self.runner.map(
            lambda job: (job, self._run(tier, job)), jobs, lambda job: not job.key
        ):
            job.footage.lost += unread
            done_seconds += _seconds(job.chunk)
            self.progress(stage, done_seconds, total_seconds)

    def _run(self, tier: str, job: Job) -> list[UnreadSpan]:
        if not job.key or self.store.has_whole(job.key):  # a copy of the file, or another run, came first
            return []
        try:
            rows, unread = job.read()
        except VideoError as error:
            job.footage.error = str(error)
            return []
        self.store.save_chunk(
            job.key, tier, job.chunk.fingerprint, rows, whole=not unread, compressed=job.compressed
        )
        return unread


@contextmanager
def open_library(
    index: StrPath | None,
    jobs: int | None,
    motion: MotionSettings,
    progress: Progress | None,
    cluster: str | None = None,
) -> Iterator[Library]:
    with (
        Store(index) as store,
        closing(ReaderPool(STEPS_PER_SECOND)) as readers,
        runner_for(jobs, cluster) as runner,
    ):
        yield Library(store, runner, readers, motion, progress)


def index_key(*parts: object) -> str:
    return hashlib.blake2b(repr((_REVISION, *parts)).encode(), digest_size=16).hexdigest()


def _seconds(chunk: Chunk) -> float:
    return chunk.end_seconds - chunk.start_seconds
