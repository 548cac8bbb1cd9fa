"""The tables that lead from the papers to the code and its tests."""

import re
from pkgutil import resolve_name

from tests.docs.pages import ROOT, prose

PAGE = prose(ROOT / "docs" / "method.md")
ROWS = [
    [re.findall(r"`([^`]+)`", cell) for cell in line.split("|")[2:4]]
    for table in re.findall(r"^\| \w+ \| Code \| Test \|.*\n.*\n((?:\|.*\n)+)", PAGE, re.M)
    for line in table.splitlines()
]


def test_every_stage_names_code_and_tests_that_exist():
    files = list((ROOT / "tests").rglob("test_*.py"))
    known = {file.relative_to(ROOT / "tests").as_posix() for file in files}
    known |= {
        name for file in files for name in re.findall(r"^def (test_\w+)", file.read_text("utf-8"), re.M)
    }
    assert len(ROWS) > 30
    for code, tests in ROWS:
        assert code and tests and set(tests) <= known
        for name in code:
            module, _, member = name.rpartition(".")
            assert callable(resolve_name(f"longwatch.{module}:{member}"))


def test_each_equation_of_the_group_model_has_a_row():
    assert sorted(re.findall(r"^\| \((\d)\)", PAGE, re.M)) == list("1234567")
