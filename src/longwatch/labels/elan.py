"""ELAN: tiers of annotations between time slots, in milliseconds."""

import mimetypes
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import count, pairwise
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from longwatch.labels.details import KEY, from_comment, to_comment
from longwatch.labels.export import NO_DATE, Export, Files, Shown
from longwatch.labels.markup import add_element, xml_bytes
from longwatch.labels.numbering import Lanes, UniqueNames
from longwatch.labels.source import Source
from longwatch.labels.text import parse_json

_EVENT_TYPE, _DETAILS_TYPE = f"{KEY} event", f"{KEY} details"
_INSTANT_SECONDS = 0.04


def read_elan(source: Source, root: Element) -> None:
    """An aligned annotation is an event. One that refers to it adds a column, named after its tier."""
    if (header := root.find("HEADER")) is None or header.get("TIME_UNITS", "milliseconds") != "milliseconds":
        raise ValueError("its times are not in milliseconds")
    video, origin_ms = _video(source, header)
    slots_ms, columns = _slots_ms(source, root), _columns(root)
    for tier in root.findall("TIER"):
        name, annotations = tier.attrib["TIER_ID"], tier.findall("ANNOTATION/ALIGNABLE_ANNOTATION")
        by_tier = bool(annotations) and not any(map(_value, annotations))
        if by_tier:
            source.notes.count("Named after their tier: the annotations of {} without any text.", "tier")
        ours = tier.get("LINGUISTIC_TYPE_REF") == _EVENT_TYPE
        for annotation in annotations:
            source.at(f"tier {name!r}, annotation {annotation.attrib['ANNOTATION_ID']}")
            start, end = (
                (slots_ms[annotation.attrib[f"TIME_SLOT_REF{n}"]] + origin_ms) / 1000 for n in (1, 2)
            )
            added = {
                key: " | ".join(texts) for key, texts in columns[annotation.attrib["ANNOTATION_ID"]].items()
            }
            comment, details = from_comment(added.pop(_DETAILS_TYPE, ""), source.origin)
            extra = {"tier": "" if ours else name, "subject": tier.get("PARTICIPANT"), "comment": comment}
            label = name if by_tier else _value(annotation)
            source.add(video, label, (start, end), extra=extra | added, details=details)
    source.restore(
        parse_json(header.findtext(f"PROPERTY[@NAME='{KEY}']", "{}").removeprefix(KEY), source.path)
    )


def _value(annotation: Element) -> str:
    return annotation.findtext("ANNOTATION_VALUE", "").strip()


def _video(source: Source, header: Element) -> tuple[Path, int]:
    """The first video, or else the first medium, and its time at the annotations' zero."""
    media = header.findall("MEDIA_DESCRIPTOR")
    videos = [one for one in media if not one.get("MIME_TYPE", "").startswith("audio")] or media[:1]
    if not videos:
        return source.unnamed_video(), 0
    if videos[1:]:
        source.notes.add("Only the first of its videos is labelled.")
    relative, url = (videos[0].get(key, "").strip() for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL"))
    relative = re.sub(r"^file:/*", "", relative)
    names = [relative, unquote(relative), url]
    paths = [source.video(name) for name in names if name]
    return next(filter(os.path.isfile, paths), paths[0]), int(videos[0].get("TIME_ORIGIN", 0))


def _slots_ms(source: Source, root: Element) -> dict[str, float]:
    """Slots without a time are spread evenly between those with one."""
    slots = root.findall("TIME_ORDER/TIME_SLOT")
    known = {
        at: float(slot.attrib["TIME_VALUE"]) for at, slot in enumerate(slots) if "TIME_VALUE" in slot.attrib
    }
    for before, after in pairwise(list(known)):
        for at in range(before + 1, after):
            source.notes.count("Estimated from their neighbours: {} without a time.", "time slot")
            known[at] = known[before] + (known[after] - known[before]) * (at - before) / (after - before)
    return {slots[at].attrib["TIME_SLOT_ID"]: value for at, value in known.items()}


def _columns(root: Element) -> Mapping[str, Mapping[str, list[str]]]:
    """For each aligned annotation, the texts that refer to it, however indirectly, by tier."""
    referring = defaultdict(list)
    for tier in root.findall("TIER"):
        name = _DETAILS_TYPE if tier.get("LINGUISTIC_TYPE_REF") == _DETAILS_TYPE else tier.attrib["TIER_ID"]
        for one in tier.findall("ANNOTATION/REF_ANNOTATION"):
            referring[one.attrib["ANNOTATION_REF"]].append((name, one))
    columns: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for aligned in root.iterfind("TIER/ANNOTATION/ALIGNABLE_ANNOTATION"):
        family = [aligned.attrib["ANNOTATION_ID"]]
        for parent in family:
            for name, child in referring.pop(parent, ()):
                family.append(child.attrib["ANNOTATION_ID"])
                columns[family[0]][name] += filter(None, [_value(child)])
    if referring:
        raise ValueError(f"annotation {next(iter(referring))} is referred to, and has no times")
    return columns


def write_elan(export: Export) -> Files:
    ((video, shown),) = export.shown.items()
    schema = {
        "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
        "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
    }
    root = Element("ANNOTATION_DOCUMENT", schema, AUTHOR="", DATE=NO_DATE, FORMAT="3.0", VERSION="3.0")
    header, name = (
        add_element(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds"),
        export.name_of(video),
    )
    add_element(
        header,
        "MEDIA_DESCRIPTOR",
        MEDIA_URL=unquote(video.absolute().as_uri()),  # ELAN takes its URLs for plain paths.
        MIME_TYPE=mimetypes.guess_type(video.name)[0] or "video/*",
        RELATIVE_MEDIA_URL=name if name.startswith("../") else f"./{name}",
    )
    add_element(header, "PROPERTY", to_comment(export.aside()), NAME=KEY)
    # Annotations on one tier cannot overlap.
    tiers: dict[tuple[str, str, int], list[tuple[Shown, list[int]]]] = defaultdict(list)
    lanes = Lanes()
    for one in shown:
        span, subject = one.lasting(_INSTANT_SECONDS), one.details.pop("subject", "")
        kind = subject, one.event.extra.get("tier") or f"{subject} {one.label}".strip()
        tiers[*kind, lanes.take(kind, span)].append((one, [round(seconds * 1000) for seconds in span]))
    n_annotations = _add_tiers(root, tiers)
    add_element(header, "PROPERTY", n_annotations, NAME="lastUsedAnnotationId")
    add_element(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=_EVENT_TYPE, TIME_ALIGNABLE="true")
    link = "Symbolic_Association"
    add_element(
        root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=_DETAILS_TYPE, TIME_ALIGNABLE="false", CONSTRAINTS=link
    )
    add_element(root, "CONSTRAINT", STEREOTYPE=link, DESCRIPTION="One annotation for each of the parent's")
    return {export.path: xml_bytes(root, export.path)}


def _add_tiers(root: Element, tiers: Mapping[tuple[str, str, int], list[tuple[Shown, list[int]]]]) -> int:
    """Add the time slots, and each tier with one of details beneath it. Returns the number of annotations."""
    order, numbers, names = add_element(root, "TIME_ORDER"), count(1), UniqueNames()
    slots: list[tuple[int, str]] = []

    def annotate(tier: Element, tag: str, text: str, **links: str) -> str:
        annotation = add_element(
            add_element(tier, "ANNOTATION"), tag, ANNOTATION_ID=f"a{next(numbers)}", **links
        )
        add_element(annotation, "ANNOTATION_VALUE", text)
        return annotation.attrib["ANNOTATION_ID"]

    for (subject, wanted, _), members in tiers.items():
        name, beneath = names.take(wanted), None
        tier = add_element(root, "TIER", TIER_ID=name, LINGUISTIC_TYPE_REF=_EVENT_TYPE, PARTICIPANT=subject)
        for one, span_ms in members:
            slots += [(ms, f"ts{len(slots) + side}") for side, ms in enumerate(span_ms, 1)]
            ends = {"TIME_SLOT_REF1": slots[-2][1], "TIME_SLOT_REF2": slots[-1][1]}
            parent = annotate(tier, "ALIGNABLE_ANNOTATION", one.label, **ends)
            if one.details:
                if beneath is None:
                    links = {"TIER_ID": names.take(f"{name} details"), "PARENT_REF": name}
                    beneath = add_element(root, "TIER", LINGUISTIC_TYPE_REF=_DETAILS_TYPE, **links)
                annotate(beneath, "REF_ANNOTATION", to_comment(one.details), ANNOTATION_REF=parent)
    for ms, slot in sorted(slots):
        add_element(order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=ms)
    return next(numbers) - 1
