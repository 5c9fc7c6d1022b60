"""A portal with one of everything: backed up, restored, moved, exported and erased."""

import io
import json
import zipfile

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection

from apps.accounts.models import User
from apps.files.places import PROJECTS
from apps.operations import backup, database, tenants, vault
from ml.errors import BadInputError
from tests import services
from tests.apps.cast import MONDAY_10PM, body
from tests.apps.furniture import furnish_whole
from tests.backups import PASSPHRASE, command, contents

pytestmark = pytest.mark.django_db(transaction=True)
NOBODYS = ("auth.", "contenttypes.", "sessions.", "files.", "uptime.", "jobs.process")
PEOPLES = ("account.", "mfa.", "accounts.user", "accounts.personaltoken", "recordings.modelversion")


def backed_up(path):
    with path.open("wb") as file:
        backup.write(file, PASSPHRASE)
    return path


def test_nothing_is_lost_from_a_backup_a_move_or_an_export_and_nothing_left_by_erasing(
    acme, rival, rendered, room, tmp_path, settings
):
    rival.upload(start=MONDAY_10PM)
    furnish_whole(acme, rendered("dig"), room)
    rows, files = whole = contents(first := backed_up(tmp_path / "first"))
    assert len(rows) > 45 and len(files) > 20 and b"Acme" not in first.read_bytes()

    embedded, cluster = (
        tmp_path / "embedded",
        {"folder": tmp_path / "node", "env": services.fresh()},
    )
    command("restore", first, folder=embedded)
    wrong = cluster["env"] | {"SITEPORTAL_SECRET_KEY": "another"}
    assert "key is not" in command("move", embedded, folder=embedded, env=wrong, status=1)
    command("move", embedded, **cluster)
    command("backup", tmp_path / "second", **cluster)
    assert contents(tmp_path / "second") == whole
    assert (tmp_path / "node" / "secret-key").read_text() == settings.SECRET_KEY

    with zipfile.ZipFile(io.BytesIO(body(acme.owner.get("/api/v1/orgs/acme/export/")))) as export:
        held = {name: export.read(name) for name in export.namelist()}
    theirs = f"files/{rival.project.folder.key}/"
    assert {n for n in held if n.startswith("files/")} == {n for n in files if theirs not in n}
    assert len(held["rows/recordings.span.jsonl"].splitlines()) >= len(acme.get("spans/")) > 0
    written = b"".join(lines for name, lines in held.items() if name.startswith("rows/"))
    secrets = [rows["accounts.user"][0]["password"], rows["projects.devicetoken"][-1]["digest"]]
    for text in (
        '"rival"',
        "rival.",
        "Rival",
        "gAAAA",
        *secrets,
    ):  # gAAAA is how anything sealed begins
        assert text.encode() not in written

    erase = "/api/v1/orgs/acme/erase/"
    assert acme.owner.post(erase, {"name": "Rival"}, "application/json").status_code == 400
    assert acme.owner.post(erase, {"name": "Acme"}, "application/json").status_code == 204
    rows, files = contents(backed_up(tmp_path / "third"))
    assert "acme" not in json.dumps(rows).lower() and all(theirs in name for name in files)
    assert files and rival.get("spans/") and list(User.objects.all()) == [rival.owner.user]


def test_every_table_is_either_an_organisations_or_known_not_to_be(acme):
    theirs = {each.model for each in tenants.rows_of(acme.organisation)}
    others = [
        m._meta.label_lower for m in apps.get_models(include_auto_created=True) if m not in theirs
    ]
    assert [label for label in others if not label.startswith(NOBODYS + PEOPLES)] == []


@pytest.mark.parametrize("harm", ["passphrase", "cut", "last byte gone", "changed"])
def test_a_backup_that_is_not_as_it_was_written_is_refused(tmp_path, harm):
    content = bytearray(backed_up(tmp_path / "backup").read_bytes())
    content[len(content) // 2] ^= harm == "changed"
    content = content[: {"cut": len(content) // 2, "last byte gone": -1}.get(harm)]
    with pytest.raises(BadInputError, match="passphrase is wrong, or the backup is damaged"):
        list(vault.members(io.BytesIO(content), PASSPHRASE + "!" * (harm == "passphrase")))


def test_an_older_backup_is_brought_up_to_date_and_never_put_over_a_portal(acme, tmp_path):
    acme.upload()
    if connection.vendor == "sqlite":
        call_command("migrate", "retention", "zero", verbosity=0)
    older = backed_up(tmp_path / "older")
    call_command("migrate", verbosity=0)
    command("restore", older, folder=tmp_path / "data")
    assert "ok     Database" in command("doctor", folder=tmp_path / "data", status=1)
    assert "portal here already" in command("restore", older, folder=tmp_path / "data", status=1)


def test_an_empty_database_is_not_set_up_over_stored_files():
    (PROJECTS / "1/reports/INS-0001-rev1.pdf").write(b"signed")
    with pytest.raises(BadInputError, match="database is empty"):
        database.prepare()


def test_a_wrong_store_or_key_is_noticed(acme, settings):
    database.prepare()
    database.check_settings()
    key, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    with pytest.raises(BadInputError, match="secret key is not"):
        database.check_settings()
    settings.SECRET_KEY, settings.S3_URL, settings.MEDIA_ROOT = key, "", settings.MEDIA_ROOT / "b"
    with pytest.raises(BadInputError, match="store is not"):
        database.check_settings()
