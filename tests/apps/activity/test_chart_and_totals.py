import csv
import io
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from apps.activity.revisions import Kept
from apps.recordings.models import Span
from tests import sounds
from tests.apps.cast import MONDAY_9AM, body, ts

ZERO = ts(MONDAY_9AM)
QUIET = sounds.wav(sounds.site([], 40))


def mark(tenant, start, first_s, last_s, **fields):
    recording = tenant.upload(QUIET, start=start, **fields)["id"]
    edges = {"start": ts(start) + first_s, "end": ts(start) + last_s}
    return tenant.post("spans/", recording=recording, label="drilling", **edges)


def sheet(tenant, path, **query):
    text = body(tenant.owner.get(tenant.api + path, query)).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def test_rows_are_by_area_and_activity_and_unheard_time_is_marked(acme):
    yard, _ = (acme.post("areas/", name=name)["id"] for name in ("Yard", "Roof"))
    acme.upload(area=yard)
    roof, yard = acme.get("timeline/", start=ZERO - 10, end=ZERO + 60)["lanes"]
    assert (roof["rows"], roof["unrecorded"]) == ([], [[ZERO - 10, ZERO + 60]])
    assert yard["unrecorded"] == [[ZERO - 10, ZERO], [ZERO + 45, ZERO + 60]]
    bars = {row["label"]: len(row["bars"]) for row in yard["rows"]}
    assert bars == {"jackhammer": 2, "reversing_beeper": 1}


@pytest.mark.parametrize(
    "content", [QUIET, sounds.wav(np.zeros(16000 * 40))], ids=["hiss", "zeros"]
)
def test_silence_gives_no_spans_and_only_a_signal_counts_as_recorded(acme, content):
    assert acme.upload(content)["job"]["state"] == "done"
    assert acme.spans() == []
    assert acme.get("totals/")[0]["recorded_s"] == (40 if content is QUIET else 0)


def test_time_that_is_not_analysed_yet_is_not_shown_as_idle(acme):
    acme.upload(analyse=False)
    (lane,) = acme.get("timeline/", start=ZERO, end=ZERO + 45)["lanes"]
    assert lane["unrecorded"] == [[ZERO, ZERO + 45]]


def test_totals_split_at_local_midnight(acme):
    start = "2026-06-01T23:59:40+01:00"
    mark(acme, start, 5, 30)
    days = acme.get("totals/", start=ts(start), end=ts(start) + 40)
    assert [(day["day"], day["recorded_s"], day["activities"]) for day in days] == [
        ("2026-06-01", 20, {"drilling": 15}),
        ("2026-06-02", 20, {"drilling": 10}),
    ]


def test_one_drill_heard_twice_counts_once_and_a_rejected_one_not_at_all(acme):
    mark(acme, MONDAY_9AM, 0, 10)
    second = mark(acme, MONDAY_9AM, 5, 20)
    assert acme.get("totals/")[0]["activities"] == {"drilling": 20}
    acme.post(f"spans/{second['id']}/reject/")
    mark(acme, MONDAY_9AM, 0, 3, area=acme.post("areas/", name="Yard")["id"])
    assert acme.get("totals/")[0]["activities"] == {"drilling": 13}


def test_exports_keep_text_as_text_and_unknown_apart_from_zero(acme):
    mark(
        acme, MONDAY_9AM, 1, 4, area=acme.post("areas/", name='=HYPERLINK("x"),é')["id"], name="@a"
    )
    (row,) = sheet(acme, "spans/csv/")
    assert (row["area"], row["recording"]) == ('\'=HYPERLINK("x"),é', "'@a")
    assert (row["start"], row["seconds"]) == ("2026-06-01T09:00:01.000+01:00", "3.0")
    days = sheet(acme, "totals/csv/", start="2026-06-01T00:00", end="2026-06-03T00:00")
    assert [(day["activity"], day["seconds"]) for day in days] == [("drilling", "3.0"), ("", "")]


def test_a_chart_that_was_shown_follows_each_later_change(acme):
    def shown():
        lanes = acme.get("timeline/", start=ZERO, end=ZERO + 200)["lanes"]
        return [(r["label"], b["start_ts"] - ZERO) for r in lanes[0]["rows"] for b in r["bars"]]

    span = mark(acme, MONDAY_9AM, 5, 10)
    assert shown() == [("drilling", 5)]
    acme.call("patch", f"spans/{span['id']}/", label="welding")
    assert shown() == [("welding", 5)]
    acme.call("patch", f"recordings/{span['recording']}/", start=ZERO + 60)
    assert shown() == [("welding", 65)]
    acme.call("post", f"spans/{span['id']}/undo/", 204)
    assert shown() == []


def test_a_list_counts_what_it_lists(acme):
    for day in (1, 2, 3):
        span = mark(acme, f"2026-06-0{day}T09:00:00+01:00", 5, 10)
        assert acme.owner.get(acme.api + "spans/").json()["count"] == day
    acme.call("patch", f"spans/{span['id']}/", label="welding")
    for query, count in [
        ({"label": "drilling"}, 2),
        ({"decision": "none"}, 0),
        ({"start": ZERO + 9}, 3),
        ({"start": ZERO + 10}, 2),
        ({"start": ZERO + 10, "end": ZERO + 2 * 86400 + 5}, 1),
    ]:
        answer = acme.owner.get(acme.api + "spans/", query).json()
        assert answer["count"] == len(answer["results"]) == count, query


def test_a_crowded_row_is_merged_and_queries_do_not_grow_with_it(
    acme, django_assert_max_num_queries
):
    recording = acme.upload(QUIET)["id"]
    rows = {"project": acme.project, "recording_id": recording, "label": "drilling"}
    Span.objects.bulk_create(
        Span(**rows, start_ts=ZERO + 4 * n, end_ts=ZERO + 4 * n + 1) for n in range(2000)
    )
    month = {"start": ZERO - 86400, "end": ZERO + 30 * 86400}
    (bar,) = acme.get("timeline/", **month)["lanes"][0]["rows"][0]["bars"]
    assert (bar["count"], bar["busy_s"], bar["span"]) == (2000, 2000, None)
    for path in (acme.api + "spans/", acme.pages + "activity/details/"):
        with django_assert_max_num_queries(17):
            assert acme.owner.get(path, month).status_code == 200


@pytest.mark.parametrize(
    "query",
    [{"start": ZERO}, {"start": ZERO, "end": ZERO}, {"start": "nan", "end": "1"}, {"area": "x"}],
)
def test_a_range_that_makes_no_sense_is_refused(acme, query):
    acme.call("get", "timeline/", 400, **query)
    assert acme.owner.get(acme.pages + "activity/details/", query).status_code == 400


def test_an_id_past_what_the_database_holds_is_refused(acme):
    acme.call("post", "zones/", 400, camera=2**63, name="A", outline=[[0, 0], [1, 0], [1, 1]])


def test_requests_that_come_together_read_a_recording_once_even_after_one_fails():
    reads = []

    def read(pks):
        reads.append(pks)
        time.sleep(0.05)
        return {pk: 1 / (len(reads) - 1) for pk in pks}

    kept = Kept(read, 10, lambda _: 1)
    with ThreadPoolExecutor(4) as pool:
        asked = [pool.submit(kept.of, [(7, "a revision")]) for _ in range(4)]
    assert reads == [[7], [7]] and [x.result() for x in asked if not x.exception()] == [[1]] * 3
