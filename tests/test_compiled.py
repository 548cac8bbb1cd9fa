"""The cache of kernels, each run in a new process."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import longwatch

OUTER = """
import sys
import numpy as np
from inner import step
from longwatch.compiled import kernel

@kernel
def total(values):
    return step(np.cumsum(values)[-1])

print(total(np.ones(3)), bool(total.stats.cache_hits), "scipy.linalg" in sys.modules)
"""
INNER = """
from longwatch.compiled import kernel
STEP = {}

@kernel
def step(value):
    return value + STEP
"""


@pytest.fixture
def run(tmp_path):
    def run(step, **environment):
        for file, text in ((tmp_path / "outer.py", OUTER), (tmp_path / "inner.py", INNER.format(step))):
            if not file.exists() or file.read_text() != text:
                file.write_text(text)
        usual = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        command = [sys.executable, "-B", tmp_path / "outer.py"]
        return subprocess.run(command, env=usual | environment, capture_output=True, text=True, check=True)

    return run


def test_the_cache_spares_imports_and_is_never_stale_or_fatal(run, tmp_path):
    assert run(1).stdout.startswith("4.0 False")
    assert run(1).stdout == "4.0 True False\n"
    assert run(2).stdout.startswith("5.0 False")
    for file in tmp_path.glob("__pycache__/*.nb?"):
        file.write_bytes(file.read_bytes()[:40])
    assert run(2).stdout.startswith("5.0 False")
    assert run(2).stdout.startswith("5.0 True")


def test_a_kernel_is_compiled_round_one_that_comes_from_the_cache(run, tmp_path):
    run(1)
    for file in tmp_path.glob("__pycache__/outer*"):
        file.unlink()
    inner = {file: file.stat().st_mtime_ns for file in tmp_path.glob("__pycache__/inner*")}
    assert run(1).stdout.startswith("4.0 False")
    assert inner and all(file.stat().st_mtime_ns == time for file, time in inner.items())


def test_no_kernel_needs_scipys_blas():
    kernels = [
        node
        for file in Path(longwatch.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.FunctionDef) and "kernel" in map(ast.unparse, node.decorator_list)
    ]
    assert kernels
    assert not [one.name for one in kernels if re.search(r" @ |np\.(dot|linalg)", ast.unparse(one))]


@pytest.mark.skipif(sys.platform == "win32", reason="The user's cache is not named by the environment")
def test_kernels_run_with_nowhere_to_keep_them(run, tmp_path):
    (blocked := tmp_path / "__pycache__").write_text("a file, where a folder is needed")
    done = run(1, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
    assert done.stdout.startswith("4.0") and done.stderr.count("Set NUMBA_CACHE_DIR") == 1
