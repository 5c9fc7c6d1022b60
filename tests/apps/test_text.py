"""Markup, a formula and line breaks in every text column, and everywhere that shows one."""

import csv
import io
import zipfile

from django.apps import apps
from django.db import models, transaction
from django.db.models import F, Value
from django.db.models.functions import Cast, Concat

from siteportal import urls
from tests import walls
from tests.apps.alerts.conftest import Pager
from tests.apps.cast import body, work
from tests.apps.furniture import fill, furnish_whole, walk

TEXT = '=1+2 <x-y z="1">&amp;</script>\r\nBcc: spy@example.com #panic()'
# Written by the portal alone. A new column counts as people's text until it is listed here.
OWN = {
    *("sense", "kind", "source", "subject", "link", "sound", "task", "transport", "condition"),
    *("announced", "digest", "password", "email", "phone", "chain", "evidence", "decided_on"),
    *("sealed", "sealed_key", "sha256", "given_sha256", "kept_sha256", "key", "slug"),
    *("stored_as", "identity", "key_print"),
    *("sitemodel.place", "delivery.address", "example.problem"),
}


def defile():
    count = 0
    for model in (each for each in apps.get_models() if each.__module__.startswith("apps.")):
        for field in model._meta.local_concrete_fields:
            is_text = isinstance(field, models.CharField | models.TextField) and not field.choices
            if is_text and not {field.name, f"{model._meta.model_name}.{field.name}"} & OWN:
                unique = Concat(
                    Value(TEXT), Cast(F("pk"), models.TextField()), output_field=models.TextField()
                )
                count += bool(model._base_manager.update(**{field.name: unique}))
    return count


def test_text_stays_text(acme, clock, rendered, room, settings, mailbox, twilio):
    settings.ALLOWED_NETWORKS, settings.TWILIO_URL = ["127.0.0.1/32"], twilio.url
    clock.shift(86400)
    ids, *_ = furnish_whole(acme, rendered("dig"), room)
    acme.call("delete", f"channels/{ids['channels']}/")
    acme.call("delete", f"routes/{ids['routes']}/")
    ids["routes"] = acme.post("routes/", first=["manager"])["id"]
    ids["channels"] = (pager := Pager(acme, clock)).channel("email", mailbox.settings)["id"]
    pager.sms(twilio)
    alarm = pager.alarm("fall", run=False)
    assert defile() > 60

    pager.wait(0)
    (to, mail), *_ = mailbox.mails
    assert "spy" not in str(to) and mail["Bcc"] is None and '<x-y z="1">&amp;' in mail["Subject"]
    assert not mail.get_body(["html"]) and "=1+2 <x-y" in twilio.messages[0]["body"]
    assert acme.get(f"alerts/{alarm}/")["title"].startswith(TEXT)

    wall = f"inspections/{ids['inspections']}/"
    acme.post(wall + "correct/", reason=TEXT)
    acme.post(
        wall + "decide/",
        decision="fail",
        reason=TEXT,
        owner=acme.owner.user.email,
        due="2026-07-01",
    )
    (ids["reports"],) = (
        x["id"] for x in acme.post("reports/", inspections=[ids["inspections"]])["reports"]
    )
    work()

    shown = {"html": 0, "csv": 0, "pdf": 0}
    for name, route, _ in walk(urls.urlpatterns):
        if "<slug:secret>" in route or "accounts/" in route or name == "schema":
            continue
        with transaction.atomic():
            response = acme.owner.get(fill(route, acme.project.path, ids))
            for kind, content in files(response):
                shown[kind] += CHECKS[kind](content, name)
    assert shown["html"] > 60 and shown["csv"] >= 5 and shown["pdf"] >= 2, shown


def files(response):
    kind = response.get("Content-Type", "").partition(";")[0].rpartition("/")[2]
    if kind in (*CHECKS, "zip"):
        content = body(response) if response.streaming else response.content
        if kind != "zip":
            yield kind, content
            return
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            yield from (("csv", archive.read(x)) for x in archive.namelist() if x.endswith(".csv"))


def in_page(content, name):
    assert b"<x-y" not in content.lower() and b'z="1"' not in content.lower(), name
    return b"&lt;x-y" in content


def in_table(content, name):
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    assert len({len(row) for row in rows}) == 1, name
    assert not [cell for row in rows for cell in row if cell.startswith("=")], name
    return any(cell.startswith("'" + TEXT) for row in rows for cell in row)


def in_pdf(content, name):
    assert '=1+2<x-yz="1">&amp;</script>' in walls.text_of(content).replace(" ", ""), name
    return True


CHECKS = {"html": in_page, "csv": in_table, "pdf": in_pdf}
