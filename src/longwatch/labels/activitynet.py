"""ActivityNet: the ground truth and results of temporal localisation, in seconds."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from longwatch.labels.details import KEY
from longwatch.labels.export import Export, Files
from longwatch.labels.markup import json_bytes
from longwatch.labels.numbering import UniqueNames
from longwatch.labels.source import Source


def read_activitynet(source: Source, document: Mapping[str, Any]) -> None:
    aside, guessed = source.restore(document.get(KEY)), "results" in document
    for name, entry in document.get("results" if guessed else "database", document).items():
        source.at(f"video {name}")
        video = (
            source.video(aside["videos"][name]) if name in aside.get("videos", ()) else _video(source, name)
        )
        segments, subset = (entry, None) if guessed else (entry["annotations"], entry.get("subset"))
        for number, segment in enumerate(segments, 1):
            source.at(f"video {name}, segment {number}")
            (start, end), score = segment["segment"], float(segment["score"]) if guessed else None
            extra = {} if aside else {"subset": subset}
            source.add(
                video, segment["label"], (start, end), score=score, extra=extra, details=segment.get(KEY)
            )
        if not segments and str(subset).lower().startswith("test"):
            source.notes.count("Left out: {} of the test subset, whose labels are withheld.", "video")
        elif not (guessed or aside):
            source.watched(video)


def _video(source: Source, name: str) -> Path:
    """The set's files and some of its label files put `v_` before a YouTube id."""
    bare = re.sub(r"^v_(?=[\w-]{11}$)", "", name)
    return next(filter(os.path.isfile, map(source.video, (name, bare, f"v_{bare}"))), source.video(bare))


def write_activitynet(export: Export) -> Files:
    """Results if any row has a score, else ground truth."""
    guessed, taken = export.scored, UniqueNames()
    names = {video: taken.take(video.stem) for video in export.shown}
    entries: dict[str, object] = {}
    for video, shown in export.shown.items():
        segments = [
            {"label": one.label, "segment": [round(seconds, 3) for seconds in one.span]}
            | (one.score_field("score") if guessed else {})
            | ({KEY: one.details} if one.details else {})
            for one in shown
        ]
        subset = shown[0].details.get("subset", "validation") if shown else "validation"
        truth = {"subset": subset, "duration": export.duration_seconds(video), "annotations": segments}
        entries[names[video]] = segments if guessed else truth
    nodes = [
        {"nodeName": label, "nodeId": number, "parentId": None} for number, label in enumerate(export.labels)
    ]
    body = {"results": entries, "external_data": {}} if guessed else {"database": entries, "taxonomy": nodes}
    aside = export.aside(videos={name: export.name_of(video) for video, name in names.items()})
    return {export.path: json_bytes({"version": "VERSION 1.3", **body, KEY: aside})}
