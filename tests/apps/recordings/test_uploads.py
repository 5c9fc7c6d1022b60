import pytest

from tests import sounds
from tests.apps.cast import MONDAY_9AM, bearer, body, ts, work

WAV = sounds.wav(sounds.site())


def test_a_chunk_sent_twice_or_too_early_is_answered_with_where_to_go_on(acme):
    upload = acme.post("uploads/", name="C:\\audio\\day.wav", size=len(WAV), start=MONDAY_9AM)
    assert acme.send(upload, 0, WAV[:1000]).json()["offset"] == 1000
    for offset in (0, 2000):
        refused = acme.send(upload, offset, b"x" * 1000)
        assert (refused.status_code, refused.json()["offset"]) == (409, 1000)
    assert acme.send(upload, 1000, WAV[1000:] + b"more").status_code == 400
    recording = acme.send(upload, 1000, WAV[1000:]).json()["recording"]
    assert acme.send(upload, 1000, WAV[1000:]).json()["recording"] == recording
    assert [each["name"] for each in acme.get("recordings/")] == ["day.wav"]
    assert body(acme.owner.get(f"{acme.api}recordings/{recording}/file/")) == WAV


def test_a_file_past_the_limit_or_the_disk_is_refused_before_a_byte_is_sent(acme, settings):
    assert "32 GB" in acme.post("uploads/", expect=400, name="a", size=33 * 10**9)["detail"]
    settings.SPARE_DISK_BYTES, settings.S3_URL = 2**62, ""
    assert "no room" in acme.post("uploads/", expect=400, name="a", size=1)["detail"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (WAV[: len(WAV) // 2], "cut off"), (b"day,work\n" * 99, "not an audio")],
    ids=["empty", "cut off", "not audio"],
)
def test_a_bad_file_fails_its_own_job_and_is_kept(acme, content, cause):
    bad = acme.upload(content, analyse=False)["id"]
    assert acme.upload()["job"]["state"] == "done"
    job = acme.get(f"recordings/{bad}/")["job"]
    assert job["state"] == "failed" and cause in job["error"]
    assert body(acme.owner.get(f"{acme.api}recordings/{bad}/file/")) == content
    assert cause.encode() in acme.owner.get(acme.pages + "activity/").content


def test_an_unknown_start_is_asked_for_and_never_guessed(acme):
    recording = acme.upload(start=None)
    assert recording["needs_start"] and acme.spans() == []
    assert b"When did this recording start" in acme.owner.get(acme.pages + "activity/").content
    acme.owner.post(f"{acme.pages}recordings/{recording['id']}/", {"start": "2026-06-01T09:00"})
    work()
    sounds.assert_like(acme.spans())


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("20260601T090000Z_gate.wav", "2026-06-01T09:00Z"),
        ("2026-06-01T09:00:00-05:00.wav", "2026-06-01T14:00Z"),
        ("20260601_0001.wav", None),
        ("20260601T090000-0500.wav", None),
        ("20260601T090000 UTC+2.wav", None),
        ("20260601_090000_EST.wav", None),
        ("2026-06-01_08-15-00_PM.wav", None),
        ("REC_20260601_090000.wav", MONDAY_9AM),
        ("2026-06-01 09.00.wav", MONDAY_9AM),
        ("2026-06-01T08:00:00Z.wav", MONDAY_9AM),
        ("2026-06-01T10:00:00+02:00.wav", MONDAY_9AM),
        ("01-06-2026 0900.wav", None),
        ("2026-06-01.wav", None),
        ("2026-06-01 at 09.00.00 PM.wav", None),
        ("WhatsApp Audio 2026-06-01 at 09.00.00.opus", None),
        ("20251026_013000.wav", None),  # the clocks showed this twice
        ("20000101_000005.wav", None),
        ("20261341_990000.wav", None),
    ],
)
def test_a_start_is_taken_from_the_name_only_where_it_cannot_be_misread(acme, name, start):
    found = acme.upload(sounds.wav(sounds.site([], 1)), name, start=None)["start"]
    assert (found and ts(found)) == (start and ts(start))


def test_a_field_recorders_tags_give_the_start_and_a_phones_only_suggest_it(acme, tmp_path):
    quiet, tags = (
        sounds.site([], 1),
        {"origination_date": "2026-06-01", "origination_time": "09:00:00"},
    )
    bwf = sounds.encode(tmp_path / "a.wav", quiet, "pcm_s16le", tags=tags, write_bext="1")
    assert ts(acme.upload(bwf.read_bytes(), start=None)["start"]) == ts(MONDAY_9AM)
    m4a = sounds.encode(
        tmp_path / "a.m4a", quiet, "aac", tags={"creation_time": "2026-06-01T08:00:00Z"}
    )
    recording = acme.upload(m4a.read_bytes(), start=None)
    assert recording["needs_start"] and ts(recording["suggested_start"]) == ts(MONDAY_9AM)


def test_the_hour_that_clocks_repeat_is_asked_about(acme):
    recording = acme.upload(start=None)["id"]
    page, form = f"{acme.pages}recordings/{recording}/", {"start": "2025-10-26T01:30"}
    assert b"twice" in acme.owner.post(page, form).content
    assert b"no such time" in acme.owner.post(page, {"start": "2026-03-29T01:30"}).content
    acme.owner.post(page, form | {"fold": 1})
    assert ts(acme.get(f"recordings/{recording}/")["start"]) == ts("2025-10-26T01:30Z")


def test_a_device_uploads_into_its_own_area_and_sees_only_its_own_uploads(acme):
    area = acme.post("areas/", name="Yard")["id"]
    device = bearer(acme.post("sensors/", name="Recorder", area=area)["secret"])
    others = acme.post("uploads/", name="a", size=5)
    assert acme.upload(by=device)["area"] == area
    assert acme.send(others, 0, b"12345", by=device).status_code == 404


def test_the_api_does_not_guess_at_a_clock_change(acme):
    for start, cause in [("2025-10-26T01:30", "twice"), ("2026-03-29T01:30", "no such time")]:
        assert cause in str(acme.post("uploads/", expect=400, name="a", size=9, start=start))


def test_a_post_with_no_last_slash_is_still_a_post(acme):
    fields = {"name": "a", "size": 9}
    response = acme.owner.post(acme.api + "uploads", fields, "application/json", follow=True)
    assert response.status_code == 201
