import time

import numpy as np
import pytest
from django.test import Client

from apps.alerts import messages
from apps.alerts.models import Alert, Delivery
from apps.crews import alerting
from apps.overview import attention
from tests import wrists
from tests.apps.cast import bearer


def test_late_repeated_and_shuffled_batches_count_once(acme, crew, clock):
    start = time.time() - 900
    table = wrists.rows([*wrists.WORK, ("lie", 20)], start=start)
    orderly, muddled = crew.enrol("One"), crew.enrol("Two")
    crew.push(orderly, wrists.batch(table))
    parts = np.array_split(table, 14) + np.array_split(table, 5)
    for at in np.random.default_rng(0).permutation(len(parts)):
        assert crew.push(muddled, wrists.batch(parts[at])).status_code == 200
        clock.shift(61)
        crew.settle()
    assert crew.spans(muddled, start) == crew.spans(orderly, start) != []
    assert {each["state"] for each in acme.get("wearers/")} == {"not streaming"}
    falls = acme.get("alerts/")
    assert acme.get("alerts/", subject=falls[0]["subject"]) == []
    assert sorted(each["person"] for each in falls) == ["One", "Two"]
    assert all(each["is_alarm"] and "late" in each["summary"] for each in falls)


def test_sensor_logger_pushes_a_fall_and_responders_are_told_who_and_where(acme, crew, clock):
    wearer = crew.enrol(area=acme.post("areas/", name="Level 2")["id"])
    path = f"{acme.api}batches/?token={wearer['secret']}"
    for second in np.split(wrists.rows(wrists.FALL, start=time.time()), 35):
        clock.shift(1)
        assert (
            Client().post(path, wrists.sensor_logger(second), "application/json").status_code == 200
        )
        crew.settle()
    (alert,) = acme.get("alerts/", by=acme.person("supervisor"))
    assert (alert["person"], alert["place"], alert["severity"]) == (
        "Named Person",
        "Level 2",
        "danger",
    )
    assert "late" not in alert["summary"] and acme.get("wearers/")[0]["state"] == "watched"
    with acme.inside():
        told = messages.of(
            [Delivery(project=acme.project, alert=Alert.objects.get(), event="raised")]
        )
    assert "Named Person, Level 2" in str(told)
    assert Client().get(f"{acme.api}wearers/?token={wearer['secret']}").status_code == 401
    assert bearer(wearer["secret"]).get(f"{acme.api}uploads/").status_code == 403


def test_a_phone_needs_gravity_and_is_told_so(acme, crew, clock):
    wearer, table = crew.enrol(position="waist"), wrists.rows(wrists.FALL, start=time.time() - 35)

    def readings(name, rows):
        return [
            {"name": name, "time": round(t * 1e9), "values": dict(zip("xyz", g, strict=True))}
            for t, *g in rows.tolist()
        ]

    moving = readings("accelerometer", (table - (0, 1, 0, 0)) * (1, 9.8, 9.8, 9.8))
    refused = crew.push(wearer, {"payload": moving})
    assert refused.status_code == 499 and "Turn on Gravity" in refused.text
    crew.push(
        wearer, {"payload": moving + readings("gravity", table * (1, 0, 0, 0) + (0, 9.8, 0, 0))}
    )
    crew.settle()
    assert len(acme.get("alerts/")) == 1 and crew.spans(wearer) == []
    assert "Wrong body position" in acme.get("wearable-files/")[0]["problem"]


def test_a_device_that_breaks_just_after_the_fall_still_alarms(acme, crew, clock):
    table = wrists.rows([("walk", 20), ("lie", 4)], start=time.time() - 24)
    crew.push(crew.enrol(), wrists.batch(table))
    crew.settle()
    assert acme.get("alerts/") == []
    clock.shift(20)
    crew.settle()
    assert len(acme.get("alerts/")) == 1


def test_a_slow_device_is_not_watched_and_a_wrong_clock_is_corrected(acme, crew, clock):
    wearer, batch = crew.enrol(), wrists.batch(wrists.rows(wrists.WORK, 12.5, start=1000))
    assert "clock" in crew.push(wearer, batch).text
    for delay_s in (0, 45):
        crew.push(wearer, batch, sent=1120 - delay_s)
    crew.settle()
    assert (
        crew.spans(wearer, time.time())[0][1] == -120
        and acme.get("wearable-files/")[0]["duration_s"] < 121
    )
    assert "Falls not watched" in acme.owner.get(f"{acme.pages}wearers/").text


def test_a_stream_that_stops_alerts_only_during_a_shift(acme, crew, clock):
    wearer = crew.enrol()

    def send_then_wait(seconds):
        crew.push(wearer, wrists.batch(wrists.rows([("walk", 2)], start=time.time() - 2)))
        clock.shift(seconds)
        for _ in range(2):
            alerting.sweep(0)
        return [(each["kind"], each["state"]) for each in acme.get("alerts/")]

    assert send_then_wait(100) == []
    assert send_then_wait(130) == [("silent_wearable", "open")]
    clock.shift(12 * 3600)
    assert send_then_wait(130) == [("silent_wearable", "withdrawn")]


def test_a_silent_wearable_is_blind_until_its_shift_ends(acme, crew, clock):
    crew.push(crew.enrol(), wrists.batch(wrists.rows([("walk", 2)], start=time.time() - 2)))
    for seconds, blind in ((130, 1), (6 * 3600, 1), (2 * 3600, 0), (14 * 3600, 0)):
        clock.shift(seconds)
        assert attention.of([acme.project])[0].blind == blind


def test_the_daily_report_gives_a_streaming_crews_gaps_and_never_one_persons(acme, crew, clock):
    def gaps():
        sections = acme.get("daily-report/")["sections"]
        return [row["cells"] for x in sections if "Gaps" in x["title"] for row in x["rows"]]

    wearers = [crew.enrol() for _ in range(3)] + [crew.enrol(crew="Alone")]
    assert gaps() == []
    for wearer in wearers:
        crew.push(wearer, wrists.batch(wrists.rows(wrists.WORK, 25, start=time.time() - 1800)))
        crew.settle()  # one sweep takes only a few wearers
    clock.shift(600)
    assert gaps() == [
        ["Crew: Alone", "Too few to show", ""],
        ["Crew: Dry liners", "15 min", "10 h 45 min: 00:00 to 10:30, 10:45 to 11:00"],
    ]
    acme.patch(f"wearers/{wearers[-1]['id']}/", crew="Dry liners")
    clock.shift(86400)
    assert gaps() == [["Crew: Dry liners", "0 s", "11 h: 00:00 to 11:00"]]


@pytest.mark.parametrize(
    "body",
    ["{", "[]", '{"unit": "g", "samples": [[1, 2]]}', '{"unit": "g", "samples": [[NaN, 0, 0, 1]]}'],
)
def test_a_bad_batch_is_refused(acme, crew, body):
    assert crew.push(crew.enrol(), body).status_code == 400
    assert acme.get("wearable-files/") == []
