"""The pages in a real browser."""

import base64
import re
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

import longwatch
from longwatch.geometry import ious, volume_of
from tests.video.clips import number_in, write_clip

HOSTILE = "<img src=x onerror=alert(1)>"


def until(page, condition, argument=None):
    """As `wait_for_function`, which the page's content policy forbids."""
    for _ in range(1200):
        if page.evaluate(condition, argument):
            return
        page.wait_for_timeout(50)
    pytest.fail(f"Never true: {condition}")


def playing(page):
    until(page, "document.querySelector('video').getVideoPlaybackQuality().totalVideoFrames > 5")


def go_to(page, seconds):
    page.locator("#scrub input").evaluate(
        "(scrub, at) => { scrub.value = at; scrub.dispatchEvent(new Event('input')) }", seconds
    )
    until(page, "() => { const v = document.querySelector('video'); return !v.seeking && v.readyState > 1 }")


def drag(page, selector, start, end):
    """Between two points, given as shares of an element's width and height."""
    area = page.locator(selector).bounding_box()
    for (x, y), press in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(area["x"] + x * area["width"], area["y"] + y * area["height"], steps=2)
        press()


def name(page, text):
    page.locator("#naming input").fill(text)
    page.keyboard.press("Enter")


def counted(page, n_accepted, n_rejected):
    expect(page.locator("#views small")).to_have_text([str(n_accepted), str(n_rejected)])


def rows(tmp_path):
    return longwatch.read_labels(tmp_path / "labels.csv").events


def test_from_a_folder_to_a_detector_without_leaving_the_page(serve, visit, taught, watched, tmp_path):
    video = shutil.copy(taught.video, tmp_path / "yard.mp4")
    jumps = [event for event in taught.events if event.label == "jump"]
    client = serve(video)
    page = visit(client.served.url)
    expect(page.locator("#classes")).to_contain_text("motion")

    page.locator(".track").click()
    playing(page)
    go_to(page, jumps[0].start_seconds)
    page.keyboard.press("m")
    x, y, w, h = np.divide(jumps[0].box, (384, 216) * 2)
    drag(page, "#overlay", (x, y), (x + w, y + h))
    go_to(page, jumps[0].end_seconds)
    page.keyboard.press("o")
    page.keyboard.press("l")
    name(page, "jump")
    counted(page, 1, 0)
    assert rows(tmp_path)[0].box == pytest.approx(jumps[0].box, abs=2)

    def check(n_events):
        """Judge the first cards as the truth says."""
        truth = np.array([volume_of(e.start_seconds, e.end_seconds, e.box) for e in jumps])
        expect(page.locator(".card[data-verdict=yes]")).to_have_count(0)
        expect(page.locator("#classes [aria-pressed=true]").last).to_contain_text("jump")
        page.locator(".card").first.click()
        for _ in range(n_events):
            expect(page.locator(".card[aria-current=true]")).to_have_attribute("data-verdict", "")
            card = page.locator(".card").nth(page.locator(".card:has(~ [aria-current=true])").count())
            event = card.evaluate("card => card.event")
            volume = volume_of(event["start"], event["end"], longwatch.Box(*event["box"]))
            page.keyboard.press("a" if ious(volume[None], truth).max() > 0.3 else "r")
            expect(card).to_have_attribute("data-verdict", re.compile("yes|no"))

    page.keyboard.press("f")
    expect(page.locator("[data-view=similar]")).to_have_attribute("aria-pressed", "true")
    check(2)
    page.keyboard.press("t")
    expect(page.locator("#quality tbody")).to_contain_text("jump")
    page.keyboard.press("Escape")
    expect(page.locator("[data-view=check]")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#inspector")).to_have_class("panel idle")
    expect(page.locator(".card .file").first).to_have_text("yard.mp4")
    check(1)
    assert len(rows(tmp_path)) == 4
    page.keyboard.press("t")
    expect(page.locator("#quality tbody")).to_contain_text("→")
    page.keyboard.press("Escape")

    page.locator("[data-view=yes]").click()
    page.locator(".card[data-verdict=yes]").first.click()
    page.keyboard.press("w")
    until(
        page,
        "document.querySelector('#overlay .voter') && document.querySelector('#overlay .subject') && true",
    )
    found = longwatch.detect(tmp_path / "labels.review.model", watched.video, min_score=0)
    assert longwatch.evaluate(watched.labels, found).classes["jump"].spacetime_ap[0.125] > 0.6
    client.served.close()
    expect(page.locator("#trouble")).to_contain_text("nothing is being saved")
    assert serve(video).settled()["quality"][0]["label"] == "jump"


def test_judging_by_keyboard_shows_in_a_second_tab(serve, visit, folder, guesses, tmp_path):
    url = serve(folder, events=guesses).served.url
    other, page = visit(url), visit(url)
    expect(page.locator(".card")).to_have_count(len(guesses))
    for key in ("ArrowRight", "a", "r", "2", "l"):  # with no pause between them
        page.keyboard.press(key)
    name(page, "skip")
    counted(page, 3, 1)
    expected = [(guesses[0].label, "yes"), (guesses[1].label, "no"), ("wave", "yes"), ("skip", "yes")]
    assert [(row.label, row.verdict) for row in rows(tmp_path)] == expected

    expect(page.locator(".card").nth(4)).to_have_attribute("aria-current", "true")
    playing(page)
    go_to(page, guesses[4].start_seconds + 0.5)
    page.keyboard.press("i")
    counted(page, 4, 1)
    assert rows(tmp_path)[-1].start_seconds == pytest.approx(guesses[4].start_seconds + 0.5, abs=0.01)
    page.keyboard.press("u")
    page.keyboard.press("Control+z")
    counted(page, 2, 1)
    expect(other.locator(".card[data-verdict=yes]")).to_have_count(2)
    page.reload()
    counted(page, 2, 1)


def test_filters_zones_and_moving_thumbnails(serve, visit, folder, guesses):
    page = visit(serve(folder, events=guesses).served.url)
    page.locator(".card .picture").first.hover()
    expect(page.locator(".picture.moving")).to_have_css("animation-name", "frames")
    page.locator("#classes .chip", has_text="jump").click()
    expect(page.locator("#total")).to_have_text("3 events")
    page.locator("[name=score]").fill("1")
    expect(page.locator("#empty")).to_have_text("No event passes these filters.")
    page.reload()
    expect(page.locator("#total")).to_have_text("6 events")
    drag(page, ".track", (0, 0.5), (0.4, 0.5))
    expect(page.locator("#total")).not_to_have_text("6 events")
    page.locator("#unzoom").click()

    page.locator(".card").first.click()
    playing(page)
    page.get_by_text("Draw zone").click()
    drag(page, "#overlay", (0.01, 0.01), (0.1, 0.1))
    name(page, "sky")
    page.locator("[name=zone]").select_option("sky")
    expect(page.locator("#total")).to_have_text("0 events")
    page.get_by_text("Draw line").click()
    drag(page, "#overlay", (0.5, 0), (0.5, 0.99))
    name(page, "middle")
    expect(page.locator("#classes")).to_contain_text("crossing")
    assert sum(one.n_crossings for one in longwatch.scan(folder).crossings) > 0


@pytest.mark.parametrize(
    ("file", "codec", "options"),
    [
        ("a.avi", "mpeg4", {"b": "400k"}),
        ("a.mp4", "libx265", {"x265-params": "log-level=none"}),
        ("a.ts", "libx264", {}),
    ],
)
def test_files_that_a_browser_cannot_open_play_at_their_own_times(
    serve, visit, tmp_path, file, codec, options
):
    write_clip(video := tmp_path / file, range(1200), codec=codec, options=options)
    event = longwatch.Event(video=video, label="a", start_seconds=3, end_seconds=45, score=1)
    page = visit(serve(video, events=[event]).served.url)
    page.locator(".card").click()
    playing(page)
    for seconds in (40.02, 4.02):
        go_to(page, seconds)
        picture = page.locator("video").evaluate(
            """video => {
                const canvas = Object.assign(document.createElement("canvas"), { width: 96, height: 64 });
                canvas.getContext("2d").drawImage(video, 0, 0);
                return canvas.toDataURL().split(",")[1];
            }"""
        )
        assert number_in(cv2.imdecode(np.frombuffer(base64.b64decode(picture), np.uint8), 0)) == int(
            seconds * 25
        )
    go_to(page, 45.5)
    page.keyboard.press("Space")
    until(page, "document.querySelector('video').currentTime < 10")  # it goes round


def test_labels_and_names_stay_text_on_both_pages(serve, visit, video, guesses, tmp_path):
    video = video.rename(video.with_name(f"{HOSTILE}.mp4"))
    events = [replace(event, video=video, label=HOSTILE, extra={"zone": HOSTILE}) for event in guesses]
    page = visit(serve(video.parent, events=events).served.url)
    page.locator(".card").first.click()
    expect(page.locator("#source")).to_contain_text(HOSTILE)
    sent = visit(longwatch.report(events, tmp_path / "report.html", title=HOSTILE).path.as_uri())
    for shown in (page, sent):
        expect(shown.locator(".lane .name")).to_contain_text(HOSTILE)
        expect(shown.locator(".card b").first).to_have_text(HOSTILE)
        assert not shown.locator("img[src=x]").count()


def test_nothing_found_does_not_look_like_unread(serve, visit, still, tmp_path):
    shutil.copy(still.video, tmp_path / "still.mp4")
    page = visit(serve(tmp_path).served.url)
    expect(page.locator("#empty")).to_have_text("Nothing was found in these videos.")
    (tmp_path / "broken.mp4").write_bytes(b"\0" * 5000)
    page.get_by_role("button", name="Scan").click()
    expect(page.locator("#empty")).to_have_text("Nothing was found in the video that could be read.")
    expect(page.locator("#losses")).to_contain_text("broken.mp4")
    page.keyboard.press("t")
    expect(page.locator("#toast")).to_contain_text("nothing to learn from")
