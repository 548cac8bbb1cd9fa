import json
import warnings

import pytest

from longwatch import LabelWarning, read_labels


@pytest.fixture
def noted():
    """Read labels. Returns the results, and the notes as one text."""

    def noted(source, **options):
        with warnings.catch_warnings(record=True, action="always", category=LabelWarning) as caught:
            results = read_labels(source, **options)
        return results, " ".join(str(one.message) for one in caught)

    return noted


@pytest.fixture
def save(tmp_path):
    """Write bytes, text or JSON under a name that tells nothing of its format."""

    def save(content, name="labels.dat"):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
