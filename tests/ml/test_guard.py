"""Tracking, the classifier and the zone rule, given true boxes in place of the detector's."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from ml import cards
from ml.detection import boxes
from ml.detection.boxes import Boxes
from ml.excavation import boosting, guard, health, spotting
from ml.excavation.classes import MACHINE
from ml.excavation.zones import Zone
from ml.simulate import examples, machines, site
from ml.simulate.motions import Routine
from tests.cameras import TRENCH

SIZE = (512, 288)


class Told:
    found, looks = Boxes(), 0

    def look(self, *_):
        self.looks += 1
        return self.found


@pytest.fixture(autouse=True)
def _no_closer_look(monkeypatch):
    """`Told` answers for the whole picture, whatever it is shown."""
    monkeypatch.setattr("ml.excavation.spotting._CLOSER_LOOKS", 0)


def truth(film):
    paint = machines.paint(np.random.default_rng(0))
    for time_s in np.arange(0, film.routine.duration_s, 0.5):
        actors = [site.Actor(film.rig.posed(film.routine.at(time_s)), paint, MACHINE)]
        found = site.truth(actors + [w.at(time_s) for w in film.walkers], film.camera, film.floor_m)
        yield replace(found, scores=found.scores * 0.85)


def raised(seen, *zones, stirring=True, every_s=0.5):
    eyes = guard.Eyes(Told(), boosting.Forest.of(cards.starter("excavation"), "action"), 0.3)
    watch, incidents = guard.Guard(eyes, zones or [Zone(0)]), {}
    for number, eyes.detector.found in enumerate(seen):
        pixels = np.full((288, 512, 3), 100 + 50 * (number % 2) * stirring, np.uint8)
        incidents |= dict.fromkeys(watch.see(number * every_s, pixels).incidents)
    return list(incidents)


def kinds(*arguments, **options):
    return [incident.kind for incident in raised(*arguments, **options)]


def test_a_dig_alarms_soon_after_the_bucket_lands_and_sooner_if_the_zone_is_keener():
    film = examples.trench(SIZE)
    zones = [Zone(key, TRENCH, level) for key, level in enumerate(("high", "normal", "low"))]
    incidents = raised(truth(film), *zones)
    assert [(each.zone.key, each.kind) for each in incidents] == [(n, "digging") for n in range(3)]
    assert 0 < incidents[1].raised_s - film.digs[0][0] <= 6
    assert kinds(list(truth(film))[::2], every_s=1) == ["digging"], "a busy watcher"


@pytest.mark.parametrize("work", ["idle", "swing"])
def test_harmless_work_and_a_walker_raise_nothing(work):
    assert kinds(truth(examples.trench(SIZE, work))) == []


def test_a_bucket_lost_from_view_is_still_digging():
    hidden = (found[found.labels != "bucket"] for found in truth(examples.trench(SIZE)))
    assert kinds(hidden, Zone(0, TRENCH)) == ["digging"]


def test_of_two_machines_only_the_one_that_digs_alarms():
    digger, other = (
        truth(examples.trench(SIZE, work, wait)) for work, wait in (("dig", 5), ("swing", 20))
    )
    both = (
        boxes.joined([a.moved(shift=(-140, 0)), b.moved(shift=(110, 0))])
        for a, b in zip(digger, other, strict=False)
    )
    halves = [Zone(n, ((n / 2, 0), (n / 2 + 0.5, 0), (n / 2 + 0.5, 1), (n / 2, 1))) for n in (0, 1)]
    assert [(each.zone.key, each.kind) for each in raised(both, *halves)] == [(0, "digging")]


def test_an_arm_that_moves_with_its_machine_out_of_view_is_a_machine_in_the_zone():
    arm = (found.of(["forearm", "bucket"]) for found in truth(examples.trench(SIZE)))
    assert "machine_in_zone" in kinds(itertools.islice(arm, 44, None)), "the swing after the dig"


def test_a_model_that_sees_breakers_and_rods_raises_their_alerts():
    film, rng = examples.trench(SIZE), np.random.default_rng(1)
    routine = Routine(rng, rig := machines.generated(rng, with_breaker=True))
    routine.poses = film.routine.poses[:1]
    routine.idle()
    routine.hammer()
    assert kinds(truth(replace(film, rig=rig, routine=routine))) == ["breaking"]
    assert kinds([Boxes.certain([300, 150, 320, 200], ["earth_rod"])] * 12) == ["earth_rod"]


def test_crouching_must_last_and_the_worker_must_have_stood_or_stirred():
    low, upright = (
        Boxes.certain([300, 170, 330, 200], [x]) for x in ("crouching", "worker_upright")
    )
    doubtful = replace(low, scores=np.array([0.5]))
    assert kinds([upright] * 8 + [low] * 2 + [upright] * 8) == []
    assert kinds([upright, *[low] * 12], stirring=False) == kinds([doubtful] * 20) == ["crouching"]
    assert kinds([low] * 30, stirring=False) == [], "a sack"
    assert kinds([low] * 12, Zone(0, ((0, 0), (1, 0), (1, 0.65), (0, 0.65)))) == [], "by the feet"


def test_a_still_scene_is_skipped_but_looked_at_every_three_seconds():
    watch, looked_s = guard.Guard(guard.Eyes(told := Told(), None, 0.3), []), {}
    for time_s in np.arange(0, 20, 0.5):
        watch.see(time_s, np.full((288, 512, 3), 90, np.uint8))
        looked_s.setdefault(told.looks, time_s)
    assert len(looked_s) == 8 and np.diff(list(looked_s.values())).max() <= 3


def test_changing_light_and_a_lorry_are_not_a_move():
    rng = np.random.default_rng(0)
    view = site.ground(rng, SIZE)
    watch = health.Health(view)
    for number in range(60):
        pixels = (view * (1 - number / 120) + rng.integers(0, 4, view.shape)).astype(np.uint8)
        pixels[40:250, 150:400] = 200
        assert watch.see(number / 2, pixels) == "watching"
    assert [watch.see(30 + n, np.roll(view, 25 + n % 2, 0)) for n in range(12)][-1] == "moved"


def test_stored_trees_tell_apart_what_they_were_fitted_to():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 4)).astype(np.float32)
    y = (x[:, 0] * x[:, 1] > 0) ^ (rng.random(3000) < 0.02)
    forest = boosting.fit(x[:2500], y[:2500], np.arange(2500) >= 2000, 30)
    assert ((forest.chance(x[2500:]) > 0.5) == y[2500:]).mean() > 0.85


class Bright:
    """Finds each bright square in what it is shown."""

    def __init__(self):
        self.shown = []

    def look(self, pixels, *_):
        self.shown.append(pixels.shape[:2])
        squares = ndimage.find_objects(ndimage.label(pixels[..., 0])[0])
        corners = [[x.start, y.start, x.stop, y.stop] for y, x in squares]
        return Boxes.certain(corners, ["worker_upright"] * len(corners))


def test_only_what_moves_is_looked_at_yet_no_box_is_lost_cut_or_doubled():
    spotter, whole_s = spotting.Spotter(eye := Bright()), []
    for look in range(40):
        squares = [[10 + 12 * look, 100, 22 + 12 * look, 130], [200, 135, 330, 250]]
        pixels = np.zeros((288, 512, 3), np.uint8)
        for x1, y1, x2, y2 in squares:
            pixels[y1:y2, x1:x2] = 200
        spotter.see(look / 2, pixels, None)
        assert sorted(spotter.found.xyxy.tolist()) == sorted(squares)
        whole_s += [look / 2] * (eye.shown[-1] == (288, 512))
    assert set(np.diff(whole_s)) == {2.5}
    assert np.median(np.prod(eye.shown, 1)) < 288 * 512 / 2
