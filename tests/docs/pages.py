"""The manual's pages, and the commands, programs and links in them."""

import re
import shlex
from collections.abc import Iterator
from itertools import dropwhile, groupby
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)

_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.S | re.M)


def blocks(page: Path) -> list[tuple[str, str]]:
    """The language and the text of each fenced block."""
    return _BLOCK.findall(page.read_text("utf-8"))


def prose(page: Path) -> str:
    return _BLOCK.sub("", page.read_text("utf-8"))


def commands(script: str) -> Iterator[list[str]]:
    """The words of each command in a shell script, from the bare name of its program on."""
    for line in script.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars="&|;<>")
        lexer.whitespace_split = True
        for is_operator, group in groupby(lexer, lambda word: set(word) <= set("&|;<>")):
            words = list(dropwhile(re.compile(r"[A-Z_]+=|\$$").match, group))
            if words and not is_operator:
                yield [Path(words[0]).name, *words[1:]]


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
