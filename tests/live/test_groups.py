import longwatch
from benchmarks.agreement import agreement, last_revisions, replayed
from longwatch import People
from longwatch.labels.people import read_people
from longwatch.live import groups
from longwatch.people.given import GivenPeople
from longwatch.video.plan import plan_video


def test_a_group_models_events_are_those_of_detect(make_crowd, group_model, monkeypatch):
    """No detector knows rendered figures, so their true boxes stand in for one."""
    video = make_crowd(2).video
    given = GivenPeople(read_people(video.parent, [video])[video], plan_video(video), video.name)

    def look(frame):
        seen = given.at(frame.seconds)
        return seen._replace(tracks=seen.tracks * 0 - 1)

    monkeypatch.setattr(groups, "load_detector", lambda *_: None)
    monkeypatch.setattr(groups, "looker_of", lambda _: look)
    told, delays_seconds = replayed(video, group_model)
    offline = list(longwatch.detect(group_model, video, people=People(boxes=video.parent)))
    counts = agreement(offline, last_revisions(told))
    assert counts.offline == counts.live == counts.matched == 2
    assert max(delays_seconds) <= 7 and all(one.extra["members"] for one in told)
