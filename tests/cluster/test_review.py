"""The review page, with a cluster behind its buttons."""

from contextlib import closing

import pytest

import longwatch
from tests.review.conftest import Client


def test_the_page_scans_and_trains_on_the_workers(pair, watched, tmp_path, monkeypatch):
    monkeypatch.setattr("longwatch.pipeline.reading.find_blobs", lambda *_: pytest.fail("Read here."))
    monkeypatch.setattr("longwatch.pipeline.reading.find_points", lambda *_: pytest.fail("Read here."))
    labels = tmp_path / "labels.csv"
    options = {"labels": labels, "index": tmp_path / "index", "cluster": pair.address}
    with longwatch.review(watched.video, **options) as served, closing((client := Client(served)).http):
        assert client.settled()["summary"].startswith("1 video") and client.cards()
        longwatch.write_results(watched.events, labels)
        client.post("train").raise_for_status()
        assert [one["label"] for one in client.settled()["quality"]] == ["jump", "wave"]
    assert longwatch.load_model(labels.with_suffix(".review.model")).quality
