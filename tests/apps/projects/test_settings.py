from zoneinfo import ZoneInfo

import pytest

from apps.projects import hours
from ml import spans
from tests.apps.cast import ts

LONDON = ZoneInfo("Europe/London")
NIGHTS = [{"day": "saturday", "start": "22:00", "end": "06:00"}]


@pytest.mark.parametrize(
    ("saturday", "shift_h"), [("2026-06-06", 8), ("2026-03-28", 7), ("2026-10-24", 9)]
)
def test_a_night_shift_runs_past_midnight_and_through_clock_changes(saturday, shift_h):
    start = ts(f"{saturday}T12:00Z")
    assert (
        spans.length(hours.outside(NIGHTS, LONDON, start, start + 86400)) == (24 - shift_h) * 3600
    )


def test_a_shift_that_began_the_day_before_counts():
    assert hours.outside(NIGHTS, LONDON, ts("2026-06-07T02:00Z"), ts("2026-06-07T03:00Z")) == []


@pytest.mark.parametrize(
    "fields",
    [
        {"time_zone": "Mars/Olympus"},
        {"working_hours": "always"},
        {"working_hours": [{"day": "monday", "start": "25:00", "end": "06:00"}]},
        {"working_hours": NIGHTS * 2},
    ],
)
def test_bad_settings_are_refused(acme, fields):
    assert acme.patch("", expect=400, **fields).keys() == fields.keys()


def test_the_form_saves_hours_and_the_trail_says_who(acme):
    form = {"name": "Tower", "time_zone": "Asia/Tokyo", "saturday_start": "22:00"}
    assert b"needs both" in acme.owner.post(acme.pages + "settings/", form).content
    acme.owner.post(acme.pages + "settings/", form | {"saturday_end": "06:00"})
    assert acme.get("")["working_hours"] == NIGHTS
    assert "saturday 22:00-06:00" in acme.get("audit/")[0]["detail"]


def test_an_area_in_use_stays_and_another_tenants_cannot_be_named(acme, rival):
    area = acme.post("areas/", name="Yard")["id"]
    acme.post("areas/", expect=400, name="yard")
    acme.post("sensors/", name="Mic", area=area)
    acme.call("delete", f"areas/{area}/", 400)
    rival.post("sensors/", expect=400, name="Mic", area=area)


def test_deleting_a_project_takes_its_files_and_leaves_its_trail(
    acme, django_capture_on_commit_callbacks
):
    acme.upload(area=acme.post("areas/", name="Yard")["id"])
    acme.owner.post(acme.pages + "settings/delete/", {"name": "Not its name"})
    assert any(acme.project.folder.files()) and acme.get("spans/")
    with django_capture_on_commit_callbacks(execute=True):
        acme.owner.post(acme.pages + "settings/delete/", {"name": "Tower"})
    assert not any(acme.project.folder.files())
    assert b"Deleted the project" in acme.owner.get("/o/acme/audit/").content
