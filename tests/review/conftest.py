"""A folder of rendered footage, the page served over it, and a real browser."""

import json
import os
import shutil
import time

import httpx
import pytest

import longwatch

BROWSER_OPTIONS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


class Client:
    """Asks the server what the page's scripts ask."""

    def __init__(self, served):
        self.served, self.http = served, httpx.Client(base_url=served.url, trust_env=False, timeout=60)

    def get(self, request, /, **asked):
        return self.http.get(f"api/{request}", params={"q": json.dumps(asked)})

    def post(self, request, /, **asked):
        return self.http.post(f"api/{request}", json=asked)

    def settled(self):
        while (state := self.get("state").json())["job"]["running"]:
            time.sleep(0.05)
        assert not state["job"]["error"], state["job"]["error"]
        return state

    def cards(self, **asked):
        return self.get("events", **asked).json()["cards"]

    def judge(self, card, verdict, **changes):
        return self.post("judge", **card | {"verdict": verdict} | changes).raise_for_status().json()


@pytest.fixture
def folder(tmp_path, watched):
    (tmp_path / "yard").mkdir()
    shutil.copy(watched.video, tmp_path / "yard" / "gate_20260314_221500.mp4")
    return tmp_path / "yard"


@pytest.fixture
def video(folder):
    return folder / "gate_20260314_221500.mp4"


@pytest.fixture
def guesses(watched, video):
    """The true events, as unchecked guesses."""
    return [
        longwatch.Event(
            video=video,
            label=event.label,
            start_seconds=event.start_seconds,
            end_seconds=event.end_seconds,
            box=event.box,
            score=0.9 - number / 10,
        )
        for number, event in enumerate(sorted(watched.events, key=lambda event: event.start_seconds))
    ]


@pytest.fixture
def serve(tmp_path):
    clients = []

    def serve(paths, **options):
        clients.append(Client(longwatch.review(paths, **{"labels": tmp_path / "labels.csv"} | options)))
        clients[-1].settled()
        return clients[-1]

    yield serve
    for client in clients:
        client.http.close()
        client.served.close()


@pytest.fixture(scope="package")
def browser():
    program = os.environ.get("LONGWATCH_BROWSER") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not program:
        lacking = "No browser, so the review page is not tested. Install chromium, or set LONGWATCH_BROWSER."
        (pytest.fail if os.environ.get("LONGWATCH_REQUIRE_BROWSER") else pytest.skip)(lacking)
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)  # a first run compiles
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=BROWSER_OPTIONS)


@pytest.fixture
def visit(browser):
    """Open an address in a new tab. A script's fault, or a request to anywhere else, fails the test."""
    context, faults = browser.new_context(viewport={"width": 1400, "height": 900}), []

    def visit(url):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on(
            "request", lambda sent: sent.url.startswith((url, "blob:", "data:")) or faults.append(sent.url)
        )
        page.goto(url)
        return page

    yield visit
    context.close()
    assert not faults
