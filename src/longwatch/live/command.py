"""Running the user's command for each event. Values become arguments, and no shell ever sees them."""

import json
import os
import queue
import re
import shlex
import shutil
import subprocess
import threading
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import PurePath

from longwatch.errors import OptionError
from longwatch.labels.rows import COLUMNS
from longwatch.live.notices import Values
from longwatch.video.address import PASSWORD_VARIABLE

NAMES = (
    *COLUMNS,
    *(
        "clock_start",
        "clock_end",
        "zone",
        "line",
        "direction",
        "members",
        "event_id",
        "revision",
        "replaces",
        "json",
    ),
)

_PLACEHOLDER = re.compile(r"(?<![$%])\{(\w+)\}")
_SHELLS = frozenset({"sh", "ash", "bash", "dash", "fish", "ksh", "zsh"})
# These read their whole line as a program, whatever the quotes.
_LINE_READERS = frozenset({"cmd", "powershell", "pwsh"})
_SCRIPT_FLAG = re.compile(r"-[a-z]*c")
_PATIENCE_SECONDS = 30.0
_MOST_WAITING = 10_000
_STANDARD_ERROR = 2


class Command:
    """Commands run one at a time, in order, on a thread of their own. One that takes long is left running.

    Raises:
        OptionError: The program is not found, a name is unknown, or a value would be read as a program.
    """

    def __init__(self, command: str | Sequence[str], warn: Callable[[str], None]) -> None:
        self._words, self._warn = (
            _checked(_split(command) if isinstance(command, str) else list(map(str, command))),
            warn,
        )
        self._waiting: queue.Queue[Values | None] = queue.Queue(_MOST_WAITING)
        self._thread = threading.Thread(target=self._work, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def run(self, values: Values) -> None:
        try:
            self._waiting.put_nowait(values)
        except queue.Full:
            self._warn(
                f"{self._words[0]}: is not run for some events, as {_MOST_WAITING} are waiting for it."
            )

    def finish(self) -> None:
        if (n_waiting := self._waiting.qsize()) > 1:
            self._warn(f"{self._words[0]}: is still to be run for {n_waiting} events. Ctrl-C gives that up.")
        self._waiting.put(None)
        self._thread.join()

    def _work(self) -> None:
        program = self._words[0]
        environment = {name: value for name, value in os.environ.items() if name != PASSWORD_VARIABLE}
        while (values := self._waiting.get()) is not None:
            try:
                # Its output goes with the messages, to keep ours all JSON. Our Ctrl-C does not reach it.
                process = subprocess.Popen(
                    _filled(self._words, values),
                    stdin=subprocess.DEVNULL,
                    stdout=_STANDARD_ERROR,
                    env=environment,
                    start_new_session=True,
                )
                status = process.wait(_PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                self._warn(f"{program}: has run for {_PATIENCE_SECONDS:g} s, and is no longer waited for.")
                threading.Thread(target=process.wait, daemon=True).start()
            except (OSError, ValueError) as error:
                self._warn(f"{program}: cannot be run ({error}).")
            else:
                if status:
                    self._warn(f"{program}: failed with status {status}.")


def _filled(words: list[str], values: Values) -> list[str]:
    texts = {name: _text(value) for name, value in values.items()} | {"json": json.dumps(values)}
    return [_PLACEHOLDER.sub(lambda match: texts.get(match[1], ""), word) for word in words]


def _text(value: object) -> str:
    return "" if value is None else " ".join(map(str, value)) if isinstance(value, list) else str(value)


def _split(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.escape = "" if os.sep == "\\" else lexer.escape
    try:
        return list(lexer)
    except ValueError:
        raise OptionError("--run has a quote that is not closed.") from None


def _checked(words: list[str]) -> list[str]:
    program = shutil.which(os.path.expanduser(words[0])) if words else None  # noqa: PTH111 (keeps a leading ./)
    if not program or _PLACEHOLDER.search(words[0]):
        raise OptionError(
            f"--run: {words[0] if words else ''!r} is not a program that can be run. Give its path."
        )
    names = [name for word in words for name in _PLACEHOLDER.findall(word)]
    if unknown := [name for name in names if name not in NAMES]:
        raise OptionError(
            f"--run: {{{unknown[0]}}} is not known. Use {', '.join(f'{{{name}}}' for name in NAMES)}."
        )
    if operators := [word for word in words if word in ("|", "||", "&&", ";", ">", ">>", "<")]:
        raise OptionError(
            f"--run uses no shell, so {operators[0]} would do nothing. Put it in a script, and run that."
        )
    if _reaches_a_shell([program, *words[1:]]):
        raise OptionError(
            "--run would let a shell read the values as commands. Run a program or a script, "
            """or pass them after the shell's text, as in: sh -c 'echo "$1"' - {label}"""
        )
    return [program, *words[1:], *(() if names else (f"{{{name}}}" for name in COLUMNS))]


def _reaches_a_shell(words: list[str]) -> bool:
    paths, lowered = [PurePath(word.lower()) for word in words], [word.lower() for word in words]
    if paths[0].suffix in (".bat", ".cmd") or (paths[0].stem in _LINE_READERS and "-file" not in lowered):
        return True
    return any(path.stem in _SHELLS for path in paths) and any(
        _SCRIPT_FLAG.fullmatch(flag) and _PLACEHOLDER.search(script) for flag, script in pairwise(words)
    )
