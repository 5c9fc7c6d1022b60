"""Deciding, signing, and what a signed report stands up to."""

import csv
import hashlib
import io
import re
import unicodedata

import numpy as np
import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs12

from apps.accounts import certifying
from ml.media import pictures, video
from tests import walls
from tests.apps.cast import MONDAY_9AM, ts

NINE = ts(MONDAY_9AM)


@pytest.fixture
def checked(acme):
    def checked(pdf):
        return acme.owner.post(f"{acme.pages}reports/check/", {"content": io.BytesIO(pdf)}).text

    return checked


def test_the_pdf_says_all_is_sealed_and_fails_its_checks_with_one_byte_changed(
    acme, wall, film, download, checked
):
    acme.owner.post(
        f"{acme.pages}settings/reports/",
        {"client": "Harbour Homes", "logo": io.BytesIO(walls.photo())},
    )
    footage = wall.upload(film)
    wall.mark(footage, "pms", 2)
    wall.witness("c", NINE + 60)
    wall.do("decide", decision="pass")
    pdf = download(f"reports/{wall.sign()['id']}/pdf/")
    text = walls.text_of(pdf)
    for words in (
        *(
            "INS-0001, revision 1",
            "Harbour Homes",
            "Wall 1",
            "Plastering, version 1",
            "decision: PASS",
        ),
        *(
            "marked by inspector@",
            "witnessed by inspector@",
            "0:02 into recording 1, dated by a person",
        ),
        *(
            "Mon 1 Jun 2026, 09:00:02 BST",
            footage["sha256"],
            "show it as untrusted",
            "No model looked",
        ),
    ):
        assert words in text
    _, *stills = walls.pictures_of(pdf)
    assert [np.mean(each) / 25 for each in stills] == pytest.approx([1, 3, 5], abs=0.3)

    exported = download("inspections/zip/")
    certificate = exported.read(next(name for name in exported.namelist() if name.endswith(".pem")))
    assert exported.read("reports/INS-0001-rev1.pdf") == pdf and walls.is_sealed(pdf, certificate)
    for line in exported.read("SHA256SUMS").decode().splitlines():
        assert hashlib.sha256(exported.read(line[66:])).hexdigest() == line[:64]
    assert "It matches" in checked(pdf)
    changed = walls.with_a_byte_changed(pdf)
    assert "does not match" in checked(changed) and not walls.is_sealed(changed, certificate)


def test_an_override_needs_a_reason_and_a_decision_holds_only_for_its_evidence(
    acme, wall, download
):
    wall.witness("pmpsc")
    shown = wall.get()["evidence"]
    assert "reason" in wall.do("decide", 400, decision="pass", reason=" ")
    assert wall.do("decide", decision="pass", reason="A patch was redone.")["state"] == "to_sign"
    wall.witness("c", NINE + 9000)
    assert wall.get()["state"] == "to_review"
    acme.call("post", "reports/", 400, inspections=[wall.id])
    wall.do("decide", 400, decision="pass", reason="A patch was redone.", evidence=shown)
    wall.do("decide", decision="pass", reason="A patch was redone.")
    text = walls.text_of(download(f"reports/{wall.sign()['id']}/pdf/"))
    assert "Overrides the check, which says fail" in text and "A patch was redone." in text


def test_a_signed_report_never_changes_and_a_correction_is_a_new_revision(
    acme, wall, film, download, checked
):
    footage = wall.upload(film)
    *_, coat = wall.mark(footage, "pmsc")
    wall.do("decide", decision="pass")
    first = wall.sign()
    pdf, use = download(f"reports/{first['id']}/pdf/"), f"uses/{wall.get()['uses'][0]['id']}/"
    acme.call("delete", use, 400)
    acme.call("delete", f"elements/{wall.get()['element']}/", 400)
    acme.post(f"spans/{coat['id']}/undo/")
    assert wall.get()["state"] == "passed" and "evidence has changed since" in wall.page()
    (row,) = csv.DictReader(download("inspections/csv/").decode("utf-8-sig").splitlines())
    assert (row["check"], row["evidence_changed"]) == ("pass", "yes")
    acme.call("patch", f"elements/{wall.get()['element']}/", 400, name="Wall 9")

    wall.do("correct", reason="It was the wrong wall's video.")
    wall.do("uncorrect", 400)
    acme.call("delete", use)
    acme.call("delete", f"recordings/{footage['id']}/", 400)
    wall.fail(reason="No evidence.")
    second = wall.sign()
    assert (second["code"], second["revision"]) == (first["code"], 2)
    assert "wrong wall's video" in walls.text_of(download(f"reports/{second['id']}/pdf/"))
    assert download(f"reports/{first['id']}/pdf/") == pdf and "by revision 2" in checked(pdf)
    acme.call("delete", "")


def test_a_failure_is_owned_and_closes_when_its_reinspection_passes(
    acme, rival, wall, as_wall, download
):
    wall.witness("psmc")
    assert "owner" in wall.do("decide", 400, decision="fail")
    wall.do("decide", 400, decision="fail", owner=rival.owner.user.email, due="2026-06-08")
    wall.fail()
    wall.do("reinspect", 400)
    wall.sign()
    again = as_wall(wall.do("reinspect"))
    (failure,) = acme.get("nonconformances/")
    assert "out of order" in failure["description"] and failure["closed_at"] is None
    assert "Overdue" in acme.owner.get(f"{acme.pages}nonconformances/").text
    again.witness("pmsc", NINE + 86400)
    again.do("decide", decision="pass")
    assert "INS-0001" in walls.text_of(download(f"reports/{again.sign()['id']}/pdf/"))
    assert "INS-0002" in acme.get("nonconformances/")[0]["closed_why"]
    rows = csv.DictReader(
        download("inspections/zip/").read("register.csv").decode("utf-8-sig").splitlines()
    )
    assert [row["state"] for row in rows] == ["Signed: failed", "Signed: passed"]
    wall.do("correct", reason="The reason was unclear.")
    wall.fail(reason="Screeded too early.")
    assert acme.get("nonconformances/")[0]["closed_at"]


def test_only_a_signature_undoes_a_signed_failure(acme, wall):
    wall.witness("psmc")
    wall.fail()
    wall.sign()
    wall.do("correct", reason="A slip.")
    assert wall.do("uncorrect")["state"] == "failed"
    wall.do("correct", reason="The client accepts it.")
    wall.do("decide", decision="pass", reason="Accepted.")
    wall.do("uncorrect", 400)
    assert acme.get("nonconformances/")[0]["closed_at"] is None
    wall.sign()
    assert "revision 2" in acme.get("nonconformances/")[0]["closed_why"]


@pytest.mark.parametrize("from_register", [False, True])
def test_nobody_signs_a_decision_that_was_made_after_they_looked(acme, wall, from_register):
    path = f"{acme.pages}{'inspections/' if from_register else wall.path}"

    def look():
        return re.search(r'name="value" value="([\d.]+)"', wall.by.get(path).text)[1]

    wall.witness("psmc")
    wall.fail()
    shown = look()
    acme.post(f"{wall.path}decide/", decision="pass", reason="We are late.")
    for moment, state in ((shown, "to_sign"), (look(), "passed")):
        wall.by.post(f"{path}sign/", {"ids": wall.id, "value": moment})
        assert wall.get()["state"] == state


def test_a_wall_with_no_evidence_can_be_failed_from_its_page(acme, wall):
    page = wall.page("decide/")
    assert "Mesh covering has no evidence" in page
    form = {"decision": "fail", "reason": "Not done", "owner": wall.by.user.pk, "due": "2026-06-08"}
    wall.by.post(f"{acme.pages}{wall.path}decide/", form | {"evidence": wall.get()["evidence"]})
    assert wall.get()["state"] == "to_sign"


def test_the_report_says_what_its_evidence_leaves_open(new_wall, as_wall, film, download):
    wall, other = new_wall("Wall 1"), new_wall("Wall 2")
    wall.mark(wall.upload(walls.photo(), "a.jpg", NINE - 60), "p")
    wall.mark(wall.upload(walls.photo(), "b.jpg", NINE - 30), "c")
    footage = wall.upload(film)
    *_, last = wall.mark(footage, "mscm")
    wall.acme.post(f"spans/{last['id']}/reject/", by=wall.by)
    other.do("recordings", recordings=[footage["id"]])
    wall.fail(reason="It has cracked.")
    text = walls.text_of(download(f"reports/{wall.sign()['id']}/pdf/"))
    for words in ("recording 3 is also evidence for Wall 2", "only in photos", "rejected by insp"):
        assert words in text and words in wall.page()
    again = as_wall(wall.do("reinspect"))
    again.do("recordings", recordings=[footage["id"]])
    assert "No step here is later" in again.page("decide/")


def test_names_in_any_script_or_with_markup_print_as_typed(acme, new_wall, download):
    names = ['#panic("x") *b* $x$ @a <b>&amp;</b> -- "q"', "二层东墙", "W" * 100]
    method = {"name": names[0], "steps": [{"name": name} for name in [*names, "الجدار"]]}
    wall = new_wall("=1+1 " + names[1], method)
    wall.fail(reason=names[0])
    text = walls.text_of(download(f"reports/{wall.sign()['id']}/pdf/"))
    assert all(name.replace(" ", "") in text.replace(" ", "") for name in names)
    assert set("الجدار") <= set(unicodedata.normalize("NFKC", text))
    assert "'=1+1" in download("inspections/csv/").decode()


def test_what_no_font_has_is_named_and_never_printed_as_a_box(acme, new_wall, download):
    wall = new_wall("Wall \U000f0000")
    wall.fail(reason="None")
    assert "Wall [U+F0000]" in walls.text_of(download(f"reports/{wall.sign()['id']}/pdf/"))
    wall = new_wall("Wall \U00031340")
    wall.fail(reason="None")
    report = wall.sign()
    assert "No font" in report["job"]["error"] and not report["sha256"]
    assert acme.owner.get(f"{acme.pages}inspections/").text.count("No PDF yet") == 1


def test_an_organisations_own_certificate_seals_from_then_on(acme, wall, download):
    key, name = rsa.generate_private_key(65537, 2048), certifying.name("Acme Ltd")
    signs = certifying.x509.KeyUsage(True, True, *[False] * 7)
    own = (
        certifying.builder(name, name, key, 30)
        .add_extension(signs, True)
        .sign(key, hashes.SHA256())
    )
    locked = serialization.BestAvailableEncryption(b"secret ")
    file = pkcs12.serialize_key_and_certificates(b"", key, own, None, locked)
    for password, status in (("wrong", 200), ("secret ", 302)):
        form = {"file": io.BytesIO(file), "password": password}
        assert acme.owner.post("/o/acme/certificate/", form).status_code == status
    wall.fail(reason="Not done")
    pdf = download(f"reports/{wall.sign()['id']}/pdf/")
    assert walls.is_sealed(pdf, own.public_bytes(certifying.PEM))
    assert "untrusted" not in walls.text_of(pdf)


def detail(pixels):
    return np.abs(np.diff(np.asarray(pixels, float), axis=1)).mean()


def still_of(wall, download, pixels):
    wall.mark(wall.upload(pictures.jpeg(pixels, 95), "a.jpg"), "p")
    wall.fail(reason="Unfinished")
    return np.array(walls.pictures_of(download(f"reports/{wall.sign()['id']}/pdf/"))[0])


def test_a_rendered_workers_head_is_blurred_and_the_rest_is_not(wall, download, rendered):
    pixels = video.upright(video.frame_at(rendered("crouch"), 1), 512)
    moved = np.abs(still_of(wall, download, pixels).astype(int) - pixels).max(-1) > 45
    assert 10 < moved.sum() < moved.size / 20


def test_a_real_workers_head_is_blurred(wall, download, real_data):
    clip = real_data / "steps/videos/fitout_worker_behind_counter.mp4"
    pixels = video.upright(video.frame_at(clip, 5), 720)
    face, hand = np.s_[100:150, 385:440], np.s_[330:380, 315:390]
    still = still_of(wall, download, pixels)
    assert detail(still[face]) < detail(pixels[face]) / 5
    assert detail(still[hand]) > detail(pixels[hand]) * 0.8
