"""A project with one of everything, and the routes that lead to it."""

import re
import time

from django.urls import URLResolver

from apps.accounts.models import Member
from apps.projects import tenancy
from apps.teaching import choosing
from apps.teaching.models import Training
from ml import cards
from tests import rooms, teaching, walls
from tests.apps.cast import MONDAY_10PM, Teacher, bearer, work
from tests.apps.crews.conftest import Crew


def furnish_whole(acme, dig, room):
    """With a second project, and the secrets of a microphone and of a wearer's device."""
    annex = acme.new_project("Annex")
    ids, device = furnish(acme, dig)
    wearer = (crew := Crew(acme)).enrol()
    ids |= furnish_tool_maps(acme, room) | {
        "wearers": wearer["id"],
        "wearable-files": crew.upload(wearer)["id"],
        "wearable-uploads": acme.post("wearable-uploads/", name="a", size=9, wearer=wearer["id"])[
            "id"
        ],
    }
    ids |= furnish_teaching(acme, annex)
    return ids, annex, device, wearer["secret"]


def furnish(tenant, dig):
    """One of everything. Returns each one's id, by the word before it in a path."""
    sensor = tenant.post("sensors/", name="Mic")
    recording = tenant.upload(start=MONDAY_10PM)
    tenant.person("viewer", "spare")
    token = tenant.owner.post("/api/v1/me/tokens/", {"name": "Script"}, "application/json").json()
    with tenant.inside():
        member = Member.objects.get(user__email__startswith="spare")
    camera, film = tenant.film(dig)
    tenant.post(f"alerts/{tenant.get('alerts/')[0]['id']}/answer/", state="wrong")
    tenant.person("supervisor", "deputy")
    hook, zone = {"url": "http://192.168.0.9/"}, tenant.get("zones/")[0]["id"]
    window = {"start": time.time(), "end": time.time() + 600}
    permit = {"reference": "P1", "issuer": "Site", "method": "hand", "zones": [zone], **window}
    ids = {
        "contacts": tenant.get("reach/")["people"][0]["member"],
        "channels": tenant.post("channels/", name="H", transport="webhook", settings=hook)["id"],
        "routes": tenant.post("routes/", first=["manager"])["id"],
        "mutes": tenant.post("mutes/", kinds=["digging"], reason="Test", **window)["id"],
        "permits": tenant.post("permits/", **permit)["id"],
        "tasks": tenant.post("tasks/", name="Break out", activities=["jackhammer"], **window)["id"],
        "notes": tenant.post("notes/", text="Rain")["id"],
        "orgs": tenant.organisation.pk,
        "cameras": camera["id"],
        "zones": zone,
        "films": film["id"],
        "recordings": recording["id"],
        "jobs": recording["job"]["id"],
        "uploads": tenant.post("uploads/", name="a", size=9, by=bearer(sensor["secret"]))["id"],
        "areas": tenant.post("areas/", name="Yard")["id"],
        "invitations": tenant.post("invitations/", email="a@example.com", roles=["viewer"])["id"],
        "members": member.pk,
        "tokens": token["id"],
        **dict.fromkeys(("sensors", "live"), sensor["id"]),
        **{kind: tenant.get(f"{kind}/")[0]["id"] for kind in ("spans", "alerts", "people")},
    }
    return ids | furnish_inspections(tenant), sensor["secret"]


def furnish_inspections(tenant):
    method = tenant.post("methods/", **walls.PLASTER)["id"]
    element = tenant.post("elements/", name="Wall", method=method)["id"]
    (wall,), photo = tenant.get("inspections/"), walls.photo()
    upload = tenant.post("footage-uploads/", name="a.jpg", size=len(photo), start=MONDAY_10PM)
    footage = tenant.send(upload, 0, photo, to="footage-uploads").json()["recording"]
    (use,) = tenant.post(f"inspections/{wall['id']}/recordings/", recordings=[footage])["uses"]
    work()
    mending = {"owner": tenant.owner.user.email, "due": "2026-07-01", "reason": "No mesh"}
    tenant.post(f"inspections/{wall['id']}/decide/", decision="fail", **mending)
    (report,) = tenant.post("reports/", inspections=[wall["id"]])["reports"]
    work()
    return {
        **{"methods": method, "elements": element, "inspections": wall["id"], "footage": footage},
        **{"footage-uploads": upload["id"], "uses": use["id"], "reports": report["id"]},
        "nonconformances": tenant.get("nonconformances/")[0]["id"],
    }


def furnish_tool_maps(tenant, room):
    first = {path.name: path.read_bytes() for path in room.folder.glob("*_00000.*")}
    scan = tenant.upload(rooms.zipped(first), "a.zip", to="scan-uploads")["id"]
    walkway = tenant.post("walkways/", scan=scan, name="A", outline=rooms.square((0, 0), 5))["id"]
    return {
        **dict.fromkeys(("pins", "hazards"), tenant.get("hazards/")[0]["id"]),
        **{"scans": scan, "walkways": walkway},
        "scan-uploads": tenant.post("scan-uploads/", name="a", size=9)["id"],
    }


def furnish_teaching(tenant, annex):
    teacher, starter = Teacher(tenant), cards.starter("motion")
    with tenancy.inside(annex):
        shared = choosing.share(choosing.keep(annex, starter, "", ""), tenant.owner.user, True)
    return {
        "examples": teacher.add("sound", teaching.whistle(0))["id"],
        "teaching-uploads": tenant.post("teaching-uploads/", name="a", size=9)["id"],
        "site-models": teacher.install(starter.folder),
        "shared-models": shared.pk,
        "trainings": Training.objects.create(project=tenant.project, sense="sound").pk,
    }


def walk(patterns, prefix=""):
    for entry in patterns:
        if isinstance(entry, URLResolver):
            yield from walk(entry.url_patterns, prefix + str(entry.pattern))
        else:
            yield entry.name, prefix + str(entry.pattern), entry.callback


def fill(route, place, ids):
    if route.endswith("recordings/<int:pk>/picture/"):
        ids = ids | {"recordings": ids["films"]}
    route = route.replace("<slug:transport>", "sms").replace("<slug:sense>", "sound")
    route = route.replace("<slug:org>", place[0]).replace("<slug:project>", place[1])
    return "/" + re.sub(r"([\w-]+)/<int:pk>", lambda found: f"{found[1]}/{ids[found[1]]}", route)
