"""BORIS projects, and what its exports share with them: states that alternate, and files played end to end."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from longwatch.errors import LabelError
from longwatch.labels.check import OVERRUN_SECONDS
from longwatch.labels.details import KEY, from_comment, to_comment
from longwatch.labels.export import NO_DATE, Export, Files, Shown
from longwatch.labels.markup import json_bytes
from longwatch.labels.numbering import Lanes, UniqueNames
from longwatch.labels.source import Source
from longwatch.wording import counted


class Entry(NamedTuple):
    """A row as BORIS keeps it. `kind` is POINT, START or STOP; STATE is whichever of the last two is due."""

    seconds: float
    kind: str
    code: str
    subject: str
    modifiers: str
    comment: str
    extra: Mapping[str, object]
    origin: str


class Played(NamedTuple):
    """A file of an observation, and the observation's time at its first frame."""

    start_seconds: float
    name: str
    length_seconds: float | None


def end_to_end(names: Sequence[str], lengths: Sequence[float | None], offset_seconds: float) -> list[Played]:
    if None in lengths[:-1]:
        raise ValueError(f"the length of {names[lengths.index(None)]} is not given")
    starts = accumulate((length or 0 for length in lengths), initial=offset_seconds)
    return [Played(round(next(starts), 6), name, length) for name, length in zip(names, lengths, strict=True)]


def playlist_of(observation: Mapping[str, Any]) -> list[Played]:
    """The files of the first player; none for a live observation or one of pictures."""
    names = (observation.get("file") or {}).get("1") if observation["type"] == "MEDIA" else None
    info, offset_seconds = observation.get("media_info", {}), float(observation.get("time offset") or 0)
    lengths = [info.get("length", {}).get(name) for name in names or ()]
    playlist = end_to_end(names or (), lengths, offset_seconds)
    if observation.get("media_creation_date_as_offset"):
        dates = info["media_creation_time"]
        return sorted(one._replace(start_seconds=offset_seconds + dates[one.name]) for one in playlist)
    return playlist


def entries_of(project: Mapping[str, Any], name: str, origin: str) -> Iterator[Entry]:
    ethogram = {behaviour["code"]: behaviour for behaviour in project["behaviors_conf"].values()}
    observation = project["observations"][name]
    for number, (seconds, subject, code, modifiers, comment, *_) in enumerate(observation["events"], 1):
        where = f"{origin}, row {number}"
        if code not in ethogram:
            raise LabelError(
                f"{where}: {code!r} is not in the ethogram. Add it there, as a state or a point."
            )
        kind = "STATE" if ethogram[code]["type"].lower().startswith("state") else "POINT"
        extra = {"category": ethogram[code].get("category"), **observation.get("independent_variables", {})}
        yield Entry(float(seconds), kind, code, subject, modifiers, comment, extra, where)


def paired(entries: Iterable[Entry]) -> tuple[list[tuple[Entry, Entry]], list[Entry]]:
    """The first and last row of each event, and the rows that have no partner."""
    bouts, lone, running = [], [], dict[tuple[str, str, str], Entry]()
    for entry in sorted(entries, key=lambda entry: entry.seconds):
        key = entry.subject, entry.code, entry.modifiers
        if entry.kind == "POINT":
            bouts.append((entry, entry))
        elif key in running and entry.kind != "START":
            bouts.append((running.pop(key), entry))
        elif entry.kind == "STOP":
            lone.append(entry)
        else:
            lone += [running[key]] if key in running else []
            running[key] = entry
    return sorted(bouts, key=lambda bout: bout[0].seconds), [*lone, *running.values()]


class Observations:
    """Turns observations into rows: an event that runs over several files gets one in each."""

    def __init__(self, source: Source) -> None:
        self._source, self._observed, self._n_split = source, set[Path](), 0

    def add(
        self,
        name: str,
        playlist: Sequence[Played],
        bouts: Sequence[tuple[Entry, Entry]],
        lone: Sequence[Entry],
    ) -> None:
        source = self._source
        if not playlist or not (bouts or lone):
            # An empty one may be waiting to be coded, so it cannot stand for "nothing happened".
            source.notes.count(
                f"Left out: {{}} without {'events' if playlist else 'a video'}.", "observation"
            )
            return
        if lone:
            example = f"{lone[0].code!r} ({lone[0].origin})"
            source.notes.add(f"Left out: {counted(len(lone), 'state')} with no other end, as {example}.")
        starts, videos = [one.start_seconds for one in playlist], [source.video(one.name) for one in playlist]
        if self._observed.intersection(videos):
            source.notes.add("A video is in several observations, and has the events of them all.")
        self._observed.update(videos)
        for first, last in bouts:
            source.origin = first.origin
            comment, details = from_comment(first.comment, first.origin)
            extra = {
                **first.extra,
                "observation": "" if name == playlist[0].name else name,
                "subject": first.subject,
                "modifiers": first.modifiers,
                "comment": comment,
                "stop comment": "" if last is first else last.comment,
            }
            # A file owns [start, end), and the last one its end too.
            low = max(0, bisect(starts, first.seconds) - 1)
            high = max(low, bisect(starts, last.seconds - 1e-6) - 1)
            if high > low:
                self._n_split += 1
                extra["event_id"] = f"boris-{self._n_split}"
            for number in range(low, high + 1):
                start, file, length = playlist[number]
                end = last.seconds - start if number == high or length is None else length
                if length and end > length + OVERRUN_SECONDS:
                    raise LabelError(
                        f"{source}: lies at {end:.10g} s of {file}, which lasts {length:.10g} s. "
                        "Check the observation's time offset; if its times are dates, give the project file."
                    )
                span = round(first.seconds - start, 6) if number == low else 0.0, round(end, 6)
                source.add(videos[number], first.code, span, extra=extra, details=details)


def read_boris(source: Source, project: Mapping[str, Any]) -> None:
    observations = Observations(source)
    for name, observation in project["observations"].items():
        source.at(f"observation {name!r}")
        playlist = playlist_of(observation)
        if playlist and any(names for player, names in observation["file"].items() if player != "1"):
            source.notes.count("Only the first player's videos are labelled in {}.", "observation")
        observations.add(
            name, playlist, *paired(entries_of(project, name, source.origin) if playlist else ())
        )
    source.restore(project.get(KEY))


def write_boris(export: Export) -> Files:
    states = {one.label for one in export if one.span[0] < one.span[1]}
    observations: dict[str, dict[str, Any]] = {}
    names = UniqueNames()
    for video, shown in export.shown.items():
        groups, blank = defaultdict(list), _observation(export, video)
        for one in shown:
            groups[one.details.get("observation", "").strip()].append(one)
        for wanted, group in groups.items() or [("", [])]:
            name = names.take(wanted or export.name_of(video))
            for one in group:
                if name == (wanted or export.name_of(video)):
                    one.details.pop("observation", None)
                else:
                    one.details.setdefault("observation", "")
            observations[name] = blank | {"events": _entries(export, group, states)}
    entries = [entry for observation in observations.values() for entry in observation["events"]]
    modifiers: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for _, _, code, chosen, _ in entries:
        for number, values in enumerate(chosen.split("|") if chosen else ()):
            modifiers[code][number].add(values)
    subjects = sorted({entry[1] for entry in entries} - {""})
    project = {
        "project_format_version": "7.0",
        "project_name": export.path.stem,
        "project_date": NO_DATE,
        "project_description": "",
        "time_format": "hh:mm:ss",
        "subjects_conf": dict(enumerate({"key": "", "name": name, "description": ""} for name in subjects)),
        "behaviors_conf": dict(
            enumerate(_behaviour(code, code in states, modifiers[code]) for code in export.labels)
        ),
        "behavioral_categories": [],
        **{key: {} for key in ("independent_variables", "coding_map", "converters")},
        "observations": observations,
        KEY: export.aside(),
    }
    return {export.path: json_bytes(project)}


def _entries(export: Export, shown: Sequence[Shown], states: set[str]) -> list[list[Any]]:
    entries, lanes = [], Lanes()
    for label, (start, end), details, _ in shown:
        span = round(start, 3), round(end, 3)
        subject, modifiers = details.pop("subject", ""), details.pop("modifiers", "")
        # Starts and stops alternate, so two alike cannot be under way at once.
        if label in states and (lane := lanes.take((subject, label, modifiers), span)) > 1:
            export.notes.count("Under a numbered subject, as BORIS needs: {} overlapping one alike.")
            details["subject"], subject = subject, f"{subject} ({lane})".strip()
        last_words = details.pop("stop comment", "") if label in states else ""
        said = "" if KEY in details.get("comment", "") else details.pop("comment", "")
        comment = f"{said} {to_comment(details)}".strip() if details else said
        entries.append([span[0], subject, label, modifiers, comment])
        entries += [[span[1], subject, label, modifiers, last_words]] if label in states else []
    return sorted(entries, key=lambda entry: entry[0])


def _observation(export: Export, video: Path) -> dict[str, Any]:
    name, stated = export.name_of(video), export.media.glance(video)
    length_seconds = export.durations.get(video) or (stated.duration_seconds if stated else None)
    export.require_within(video, length_seconds)
    # BORIS measures whatever is not given when it opens the observation.
    known = {"length": length_seconds, "fps": stated and stated.fps}
    return {
        "type": "MEDIA",
        "file": {str(player): [name] if player == 1 else [] for player in range(1, 9)},
        "date": NO_DATE,
        "description": "",
        "time offset": 0.0,
        "observation time interval": [0, 0],
        "independent_variables": {},
        "close_behaviors_between_videos": False,
        "visualize_spectrogram": False,
        "media_info": {key: {name: value} if value else {} for key, value in known.items()}
        | {
            "hasVideo": {name: True},
            "hasAudio": {name: bool(stated and stated.has_sound)},
            "offset": {"1": 0.0},
        },
    }


def _behaviour(code: str, is_state: bool, modifiers: Mapping[int, set[str]]) -> dict[str, Any]:
    sets = {
        number: {
            "name": f"modifier {number + 1}",
            "type": int(any("," in values for values in chosen)),  # one choice, or several
            "values": sorted({value for values in chosen for value in values.split(",")} - {"", "None"}),
        }
        for number, chosen in modifiers.items()
    }
    unset = dict.fromkeys(("key", "description", "category", "excluded", "coding map"), "")
    return {"code": code, "type": "State event" if is_state else "Point event", "modifiers": sets, **unset}
