"""Following folders and streams, and telling of each event as it ends."""

import queue
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Self

from longwatch.clock.when import When
from longwatch.errors import OptionError, VideoError
from longwatch.events.model import Model
from longwatch.live.camera import Brief, Told
from longwatch.live.command import Command
from longwatch.live.crew import Crew
from longwatch.live.feed import Failure, Note
from longwatch.live.finders import EventFinder, Finder, ThingFinder
from longwatch.live.notices import Gap, LiveEvent
from longwatch.motion.settings import MotionSettings
from longwatch.people.settings import People
from longwatch.pipeline.models import AnyModel, model_of, refuse_people
from longwatch.pipeline.question import when_and_where
from longwatch.pipeline.scan import contract
from longwatch.pipeline.sweep import check_search
from longwatch.places.layout import Layout
from longwatch.places.where import Where
from longwatch.runner.threads import single_threaded_libraries
from longwatch.types import StrPath, one_or_many
from longwatch.video.address import Address, is_address
from longwatch.video.certificates import fingerprints_of

_USUAL = MotionSettings()
_MOST_NOTES = 1000


class Watch:
    """A watch that is under way. Iterating gives each `LiveEvent` and `Gap`, until it is stopped or over.

    They are kept until they are taken.

    Attributes:
        complete: Whether there has been no gap so far.
    """

    def __init__(
        self,
        sources: Sequence[Address | Path],
        brief_of: Callable[..., Brief],
        run: str | Sequence[str] | None,
        on_note: Callable[[str], None],
    ) -> None:
        self.complete = True
        self._on_note = on_note
        self._command = None if run is None else Command(run, on_note)
        # With one file or stream, its failure leaves nothing to do.
        self._is_sole = len(sources) == 1 and not (isinstance(sources[0], Path) and sources[0].is_dir())
        self._stop, self._lock = threading.Event(), threading.Lock()
        self._told: queue.SimpleQueue[LiveEvent | Gap | BaseException] = queue.SimpleQueue()
        self._notes: dict[str, None] = {}
        crew = Crew(brief_of(new_id=partial(next, count(1)), tell=self._tell), self._stop, self._fail)
        self._thread = threading.Thread(target=self._follow, args=(crew, sources), daemon=True)
        self._thread.start()

    def __iter__(self) -> Iterator[LiveEvent | Gap]:
        while self._thread.is_alive() or not self._told.empty():
            # With no time limit, the wait would not heed Ctrl-C on Windows.
            with suppress(queue.Empty):
                told = self._told.get(timeout=0.1)
                if isinstance(told, BaseException):
                    raise told
                yield told

    def stop(self) -> None:
        """From any thread. Events that are under way are still told, and then the iteration ends."""
        self._stop.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self._thread.join()

    def _follow(self, crew: Crew, sources: Sequence[Address | Path]) -> None:
        if self._command:
            self._command.start()
        try:
            with single_threaded_libraries():
                crew.follow(sources)
        except BaseException as error:
            self._fail(error)
        if self._command:
            self._command.finish()

    def _fail(self, error: BaseException) -> None:
        self._told.put(error)
        self.stop()

    def _tell(self, told: Told) -> None:
        if isinstance(told, Note):
            self._note(told.message)
        elif isinstance(told, LiveEvent):
            self._told.put(told)
            if self._command:
                self._command.run(told.to_dict())
        elif isinstance(told, Failure) and self._is_sole and not self._stop.is_set():
            self._fail(told.error)
        else:
            self.complete = False
            if isinstance(told, Failure):
                told = Gap(
                    source=told.source,
                    reason=str(told.error).removeprefix(f"{told.source}: ").removesuffix("."),
                )
            self._told.put(told)

    def _note(self, message: str) -> None:
        """Each file of a camera would bring the same ones."""
        with self._lock:
            if message not in self._notes:
                self._notes = {**dict.fromkeys(list(self._notes)[-_MOST_NOTES:]), message: None}
                self._on_note(message)


def watch(
    sources: StrPath | Iterable[StrPath],
    model: AnyModel | StrPath | None = None,
    *,
    min_score: float | None = None,
    shortest_seconds: float = _USUAL.shortest_seconds,
    smallest_px: int = _USUAL.smallest_px,
    when: When | None = None,
    where: Where | None = None,
    people: People | None = None,
    run: str | Sequence[str] | None = None,
    trust: str | Iterable[str] = (),
    on_note: Callable[[str], None] | None = None,
) -> Watch:
    """Begin to follow cameras, for what `scan` finds or, with a model, what `detect` does. Use it in a `with`.

    The other arguments are as for those two.

    Args:
        sources: Folders that a recorder writes into, growing files, or RTSP and HTTP addresses as text.
        run: A command for each event, as text or as a list of words. `{label}` and the like stand for its values.
        trust: The SHA-256 fingerprints of cameras' own TLS certificates, or `any` to check none.
        on_note: Called, on other threads, with each message that the command line would show.

    Raises:
        VideoError: A folder or file does not exist. Iterating raises it if the only source cannot be read.
        OptionError: An address, the command or another option is not understood.
        ModelError: The model cannot be loaded.
    """
    listed = _sources(one_or_many(sources))
    when, where = when_and_where(when, where)
    if not listed or when.start_time is not None:
        raise OptionError("`watch` needs a source, and takes each start from the clock or the file's name.")
    motion = contract(shortest_seconds, smallest_px)
    if model is None:
        refuse_people(people)
        if min_score is not None:
            raise OptionError("--min-score is for a model's events. Give --model with it.")
        new_finder: Callable[[Layout], Finder] = partial(ThingFinder, settings=motion)
    else:
        if motion != _USUAL:
            raise OptionError("--shortest and --smallest are for watching without a model.")
        check_search("watch --model", min_score, where)
        new_finder = _finder_of(model_of(model), min_score, people)
    trusted = fingerprints_of(one_or_many(trust))
    brief_of = partial(
        Brief, when=when, where=where, trusted=trusted, draft=model is None, new_finder=new_finder
    )
    return Watch(listed, brief_of, run, on_note or (lambda _: None))


def _finder_of(model: AnyModel, min_score: float | None, people: People | None) -> Callable[[Layout], Finder]:
    least_score = model.threshold if min_score is None else min_score
    if isinstance(model, Model):
        refuse_people(people)
        return partial(EventFinder, model=model, least_score=least_score)
    from longwatch.live.groups import group_finders

    return group_finders(model, least_score, people or People())


def _sources(given: Iterable[StrPath]) -> list[Address | Path]:
    sources, counts = list(dict.fromkeys(map(_source, dict.fromkeys(given)))), Counter[str]()
    # Two cameras may differ only in what is hidden.
    for address in (source for source in sources if isinstance(source, Address)):
        counts[address.name] += 1
        address.name += f"#{counts[address.name]}" if counts[address.name] > 1 else ""
    return sources


def _source(source: StrPath) -> Address | Path:
    if is_address(source):
        return Address(str(source))
    path = Path(source)
    with suppress(OSError, ValueError):
        if source and path.exists():
            return path.absolute()
    # A mistyped address may hold a password, so it is not repeated.
    if any(mark in str(source)[2:] for mark in ":@?"):
        raise VideoError(
            "A source is neither a folder that exists nor an address like rtsp://host/path. Check it."
        )
    raise VideoError(
        f"{str(source)!r} does not exist. Give a folder, a video, or an address like rtsp://host/path."
    )
