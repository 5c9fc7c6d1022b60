import io
import zipfile

from django.db import connection
from django.test import TestCase

from tests import wrists
from tests.apps.cast import MONDAY_9AM, body
from tests.apps.crews.conftest import NINE


def test_a_file_waits_for_a_look_and_the_corrections_are_remembered(acme, crew):
    wearer, counts = crew.enrol(), (1, 256, 256, 256)
    file = crew.upload(wearer, wrists.csv(wrists.rows() * counts, "t,a,b,c"))
    assert file["state"] == "unsuited" and file["preview"]["sheets"][0]["columns"] == [*"tabc"]
    axes = {"x": "a", "y": "b", "z": "c"}
    assert "unit is not given" in crew.confirm(file, analyse=False, **axes)["problem"]
    assert crew.confirm(file, analyse=False, unit="1/256", **axes)["state"] == "to check"
    assert crew.spans(wearer) == []
    assert crew.confirm(file, unit="1/256", start=MONDAY_9AM, **axes)["state"] == "analysed"
    assert crew.spans(wearer)[0][:2] == ("walk", 0)
    later = wrists.csv(wrists.rows(start=NINE + 3600) * counts, "t,a,b,c")
    assert crew.upload(wearer, later)["state"] == "analysed"
    assert crew.upload(crew.enrol(), later)["state"] == "unsuited"
    acme.post(f"wearable-files/{file['id']}/confirm/", x="a", expect=400)

    crew.confirm(file, unit="1/256", start=NINE - 600, **axes)
    assert [start for label, start, _ in crew.spans(wearer) if label == "walk"] == [-600, 3600]


def test_a_fall_in_a_file_is_to_review_and_sounds_nothing(acme, crew):
    file = crew.upload(crew.enrol(), wrists.csv(wrists.rows(wrists.FALL, start=NINE)))
    assert acme.get("alerts/") == []
    crew.confirm(crew.confirm(file))
    assert [(each["kind"], each["is_alarm"]) for each in acme.get("alerts/")] == [("fall", False)]


def test_time_counts_once_against_the_limit_and_a_bench_is_not_work(acme, crew):
    plan = [("walk", 60), ("overhead", 120), ("bench", 400)]
    wearers = [crew.enrol(crew=name) for name in ("Dry liners", "dry  LINERS", "Dry liners")]
    for wearer in [*wearers, wearers[0]]:
        crew.confirm(crew.upload(wearer, wrists.csv(wrists.rows(plan, 25, NINE))))
    (day,) = acme.get("crew-totals/")
    assert (day["people"], day["is_over"]) == (3, None) and 1150 < day["not_worn_s"] <= 1200
    assert sum(day["activities"].values()) + day["not_worn_s"] == 3 * 580
    crew.confirm(crew.upload(crew.enrol(), wrists.csv(wrists.rows([("walk", 15)], start=NINE))))
    assert acme.get("crew-totals/")[0]["straining_s"] == day["straining_s"]
    for limit_min, is_over in ((1, True), (3, None)):
        acme.call("put", "strain/", activities=["overhead"], limit_min=limit_min)
        assert acme.get("crew-totals/")[0]["is_over"] is is_over
    (lane,) = [each for each in acme.get("timeline/")["lanes"] if each["is_worn"]]
    assert lane["name"] == "Crew: Dry liners" and "not_worn" not in str(lane)


def test_a_person_can_be_exported_and_erased(acme, crew, clock):
    wearer, content = crew.enrol(), wrists.csv(wrists.rows(start=NINE))
    crew.confirm(crew.upload(wearer, content))
    crew.push(wearer, wrists.batch(wrists.rows(wrists.FALL, start=NINE + 3600)))
    crew.settle()
    exported = body(acme.owner.get(f"{acme.api}wearers/{wearer['id']}/export/"))
    with zipfile.ZipFile(io.BytesIO(exported)) as zipped:
        files = {name.rpartition("-")[2]: zipped.read(name) for name in zipped.namelist()}
    assert files["Named_Person.csv"] == content and files["streamed.csv"].count(b"\n") == 1751
    assert b"overhead" in files["spans.csv"] and b"Possible fall" in files["alerts.csv"]

    with TestCase.captureOnCommitCallbacks(execute=True):
        acme.call("delete", f"wearers/{wearer['id']}/")
    assert not any(acme.project.folder.files())
    with connection.cursor() as cursor:
        stored = {}
        for name in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{name}"')
            stored[name] = cursor.fetchall()
    assert "Named" not in str(stored) and not (stored["recordings_span"] or stored["crews_slot"])
    assert [each["state"] for each in acme.get("alerts/")] == ["open"]
    assert crew.push(wearer, {}).status_code == 401
