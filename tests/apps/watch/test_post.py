"""The watch over one camera."""

import errno
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from apps.cameras.models import Camera
from apps.files.places import Place
from apps.recordings import senses
from apps.watch import service
from apps.zones import unwatched
from ml import cards
from ml.errors import BadInputError
from tests.cameras import TRENCH, UNDER_THE_TRACKS


def test_one_dig_is_one_alarm_through_further_cycles_and_a_restart(watch, dig, acme):
    site = watch()
    site.show(dig[14:56])
    site.watcher = site.another()
    site.show([None] * 20 + dig[14:56])
    (alarm,) = (alert for alert in acme.get("alerts/") if alert["kind"] == "digging")
    assert alarm["is_alarm"] and alarm["clip"] and site.state() == "watching"
    acme.post(f"alerts/{alarm['id']}/answer/", state="resolved")
    site.show([None] * 100 + dig[14:56])
    assert site.alerts()[-1] == ("digging", "open"), "work that goes on alarms again"


@pytest.mark.parametrize("fault", ["dark", "frozen", "offline"])
def test_a_blind_camera_is_unwatched_and_says_so_until_it_recovers(watch, dig, acme, fault):
    site = watch()
    site.show(dig[:8])
    assert (site.state(), site.alerts()) == ("watching", [])
    site.show([{"dark": dig[0] // 20, "frozen": dig[0], "offline": None}[fault]] * 60)
    assert (site.state(), site.alerts()) == (fault, [("unwatched", "open")])
    assert acme.get("zones/")[0]["is_unwatched"] and acme.get("alerts/")[0]["is_alarm"]
    site.show(dig[:12])
    assert (site.state(), site.alerts()) == ("watching", [("unwatched", "withdrawn")])
    lane = acme.get("timeline/", start=site.now - 38, end=site.now - 4)["lanes"][-1]
    ((start, end),) = lane["unrecorded"]
    assert start < site.now - 10 and end == pytest.approx(site.now - 6, abs=1)


def test_a_camera_that_stutters_is_unwatched(watch, dig):
    site = watch()
    site.show(each for n in range(5) for each in (*[None] * 9, *dig[3 * n :][:3]))
    assert (site.state(), site.alerts()) == ("slow", [("unwatched", "open")])


def test_a_fault_that_outlasts_its_closed_alert_alarms_again(watch, dig, acme):
    site = watch()
    site.show([*dig[:8], *[None] * 30])
    acme.post(f"alerts/{acme.get('alerts/')[0]['id']}/answer/", state="resolved")
    site.show([None] * 4)
    assert site.alerts() == [("unwatched", "resolved")]
    site.now += unwatched.AGAIN_AFTER_S
    site.show([None] * 4)
    assert site.alerts()[1:] == [("unwatched", "open")]


def test_a_zone_belongs_to_the_picture_that_it_was_drawn_on(watch, dig, acme):
    site = watch()
    acme.call("delete", f"zones/{acme.get('zones/')[0]['id']}/")
    site.show([*dig[:8], *[None] * 30])
    assert not acme.get("alerts/")[0]["is_alarm"]
    acme.post("zones/", camera=site.id, name="Gas main", outline=TRENCH)
    site.show([None])
    assert acme.get("alerts/")[0]["is_alarm"]
    site.show(np.roll(pixels, 60, 1) for pixels in dig[:22])
    assert site.state() == "moved"


def test_a_dead_watcher_is_noticed_and_its_camera_taken_over(watch, dig):
    site = watch()
    site.show(dig[:8])
    rival = site.another()
    rival.brief()
    assert not rival.posts, "the camera is leased"
    site.now += 15
    unwatched.sweep(settles_s=0)
    assert (site.state(), site.alerts()) == ("no_watcher", [("unwatched", "open")])
    site.watcher = rival
    site.show(dig[:8])
    assert site.state() == "watching"


def test_moving_the_camera_suppresses_no_alarm_and_asks_for_its_zones_again(watch, dig, acme):
    site, turned = watch(UNDER_THE_TRACKS), [np.roll(pixels, 60, 1) for pixels in dig]
    site.show(dig[:8])
    site.watcher = site.another()  # the view is remembered across a restart
    site.show([None] * 18 + turned[:56])
    assert site.state() == "moved" and ("digging", "open") in site.alerts()
    acme.post(f"cameras/{site.id}/confirm/")
    site.show(turned[:24])
    assert site.state() == "watching" and ("unwatched", "open") not in site.alerts()


def test_a_full_disk_stops_no_alarm(watch, dig, acme, monkeypatch):
    site = watch()
    monkeypatch.setattr(Place, "write", Mock(side_effect=OSError(errno.ENOSPC, "Full")))
    site.show(dig[14:56])
    assert site.alerts() == [("digging", "open")] and not acme.get("alerts/")[0]["still"]


def test_a_camera_goes_ahead_of_the_others_once_its_machine_stirs(watch, dig):
    site = watch()
    site.show(dig[:6])
    post = site.watcher.posts[site.id]
    assert post.turn_ts == post.due_ts
    site.show(dig[20:26])
    assert post.turn_ts < post.due_ts


def test_a_model_that_cannot_be_loaded_leaves_the_last_one_watching(watch, dig, acme, monkeypatch):
    site = watch(UNDER_THE_TRACKS)
    site.show(dig[14:18])
    monkeypatch.setattr(senses, "model_in_use", Mock(side_effect=BadInputError("damaged")))
    monkeypatch.setattr(service.logger, "exception", complaint := Mock())
    acme.post("zones/", camera=site.id, name="New", outline=TRENCH)
    site.show(dig[18:48])
    (alarm,) = acme.get("alerts/")
    assert alarm["title"].endswith("New") and alarm["clip"] and complaint.called


def test_a_look_that_ends_after_its_camera_is_paused_counts_for_nothing(watch, dig, acme):
    site = watch()
    site.show(dig[:2])
    post, site.now = site.watcher.posts[site.id], site.now + 0.5
    post.feed.newest = site.now, site.frames[0][1]
    site.watcher.lookers.begin([post])
    with acme.inside():
        Camera.objects.update(is_paused=True)
    site.watcher.brief()
    site.finish_looks()
    assert len(post.sights) == 2 and site.state() == "paused"


def test_each_project_is_watched_with_its_own_model(watch, rival, monkeypatch):
    site, starter = watch(), cards.starter("excavation")
    theirs = rival.post("cameras/", name="Yard")["id"]
    with rival.inside():
        Camera.objects.update(sealed="an address")
    own = replace(starter)
    monkeypatch.setattr(
        senses, "model_in_use", lambda _: own if Camera.objects.filter(pk=theirs) else starter
    )
    site.watcher.brief()
    assert site.watcher.posts[theirs].model is own and site.watcher.posts[site.id].model is starter
