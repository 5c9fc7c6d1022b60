import time
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from apps.jobs.models import Job
from ml.spans import Span
from tests import sounds
from tests.apps.cast import MONDAY_9AM, ts, work

SITE = sounds.site()


@pytest.fixture
def mic(acme):
    return acme.post("sensors/", name="Gate")


def stream(tenant, mic, start, order=range(15), samples=SITE, **query):
    statuses = []
    for index in order:
        chunk = samples[index * 3 * sounds.RATE : (index + 1) * 3 * sounds.RATE]
        statuses.append(tenant.chunk(mic, chunk, start + index * 3, **query).status_code)
        work()
    return statuses


def test_spans_run_on_across_chunks_and_a_resent_chunk_counts_once(acme, mic):
    start = round(time.time()) - 45
    assert stream(acme, mic, start) == [201] * 15
    found = acme.spans(start)
    sounds.assert_like(found)
    assert stream(acme, mic, start, [2, 3, 14]) == [200] * 3
    assert acme.spans(start) == found
    assert [recording["duration_s"] for recording in acme.get("recordings/")] == [45]
    assert acme.get("sensors/")[0]["state"] == "listening"
    assert acme.get("jobs/") == []


def test_chunks_out_of_order_give_the_same_spans(acme, mic):
    start = round(time.time()) - 45
    stream(acme, mic, start, np.random.default_rng(1).permutation(15).tolist())
    sounds.assert_like(acme.spans(start))
    assert len(acme.get("recordings/")) == 1


def test_a_chunk_that_never_came_is_not_recorded_and_no_span_crosses_it(acme, mic):
    start = round(time.time()) - 45
    stream(acme, mic, start, [0, 1, 2, 4, 5])
    (lane,) = acme.get("timeline/", start=start, end=start + 18)["lanes"]
    np.testing.assert_allclose(lane["unrecorded"], [[start + 9, start + 12]], atol=0.1, rtol=0)
    assert not any(first < 10.5 < last for _, first, last in acme.spans(start))


def test_a_live_recording_can_be_analysed_again(acme, mic):
    start = round(time.time()) - 45
    stream(acme, mic, start)
    acme.post(f"recordings/{acme.get('recordings/')[0]['id']}/analyse/")
    work()
    sounds.assert_like(acme.spans(start))


def test_a_device_whose_clock_was_never_set_is_put_on_the_servers(acme, mic):
    now = time.time()
    stream(acme, mic, 1000, range(6), sent=1018)
    sounds.assert_like(acme.spans(now - 18), sounds.PLAN[:1], within_s=3)


def test_a_clock_that_starts_again_at_each_boot_loses_no_sound(acme, mic):
    first, second = SITE[:16000], SITE[16000:32000]
    assert acme.chunk(mic, first, 10, sent=3610).status_code == 201
    assert acme.chunk(mic, second, 10, sent=11).status_code == 201
    assert acme.chunk(mic, first, 10, sent=1000).status_code == 200  # resent, with a stale `sent`
    assert len(acme.get("recordings/")) == 2


def test_a_muted_microphone_is_not_shown_as_quiet(acme, mic):
    start = round(time.time()) - 6
    stream(acme, mic, start, range(2), np.zeros_like(SITE))
    assert acme.get("sensors/")[0]["state"] == "no signal"
    assert acme.get("totals/", start=start, end=start + 6)[0]["recorded_s"] == 0


@pytest.mark.parametrize(("age_s", "is_alarm"), [(20, True), (600, False)])
def test_loud_work_out_of_hours_alarms_only_while_it_is_fresh(acme, mic, age_s, is_alarm):
    acme.patch("", working_hours=[])
    samples = sounds.site([Span("jackhammer", 1, 18)], 18)
    stream(acme, mic, round(time.time()) - age_s, range(6), samples)
    assert [alert["is_alarm"] for alert in acme.get("alerts/")] == [is_alarm]


def test_bad_chunks_are_refused_with_the_cause(acme, mic):
    now = time.time()
    for chunk, start, cause in [
        (b"not sound at all", now, "not an audio"),
        (b"", now, "empty"),
        (np.zeros(70 * sounds.RATE), now - 70, "longer than"),
        (SITE[:16000], now + 3600, "future"),
        (SITE[:16000], 1000, "clock"),
        (SITE[:16000], "yesterday", "format"),
    ]:
        response = acme.chunk(mic, chunk, start)
        assert response.status_code == 400 and cause in response.text
    assert acme.get("recordings/") == []


def test_a_token_speaks_for_one_device_until_it_is_replaced_or_revoked(acme, mic):
    other, now = acme.post("sensors/", name="Yard"), time.time()
    assert acme.chunk(other | {"secret": mic["secret"]}, SITE[:16000], now).status_code == 404
    renewed = acme.post(f"sensors/{mic['id']}/token/")
    assert acme.chunk(mic, SITE[:16000], now).status_code == 401
    assert acme.chunk(renewed, SITE[:16000], now).status_code == 201
    acme.call("delete", f"sensors/{mic['id']}/token/")
    assert acme.chunk(renewed, SITE[:16000], now).status_code == 401


def test_the_live_page_shows_the_last_sound_and_not_the_silence_since(acme, mic):
    stream(acme, mic, round(time.time()) - 50, range(4))
    page = acme.owner.get(acme.pages + "live/").text
    assert "Jackhammer" in page and "No tool heard" not in page


def test_short_gaps_between_chunks_are_not_recorded_time(acme, mic):
    start = round(time.time()) - 30
    for at in (0, 3, 6):
        acme.chunk(mic, SITE[: 2 * sounds.RATE], start + at)
    work()
    assert len(acme.get("timeline/", start=start, end=start + 8)["lanes"][0]["unrecorded"]) == 2


def test_a_clock_that_is_put_right_does_not_stamp_sound_in_the_future(acme, mic):
    now = time.time()
    acme.chunk(mic, SITE[:16000], now - 55, sent=now - 50)
    placed = acme.chunk(mic, SITE[:16000], now - 1, sent=time.time()).json()
    assert ts(placed["start"]) == pytest.approx(now - 1, abs=0.01)


def test_the_chart_goes_back_to_live_sound_once_an_upload_is_old_news(acme, mic):
    stream(acme, mic, time.time() - 3, [0])
    acme.upload()
    assert acme.get("timeline/")["start_ts"] == pytest.approx(ts(MONDAY_9AM), abs=5)
    with acme.inside():
        Job.objects.update(finished_at=timezone.now() - timedelta(hours=1))
    assert acme.get("timeline/")["start_ts"] == pytest.approx(time.time(), abs=120)
