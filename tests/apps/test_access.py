"""Every route in the URLconf, by every method, as every kind of caller.

Who may pass is written here on its own, not read from the views. A new route is expected to be as
closed as the default for its place, until a line below says otherwise.
"""

import re
import time

from asgiref.sync import async_to_sync
from channels.testing import WebsocketCommunicator
from django.db import transaction
from django.test import Client
from django.urls import URLResolver

from apps.accounts.models import Member, User
from apps.projects import tenancy
from apps.teaching import choosing
from apps.teaching.models import Training
from ml import cards
from siteportal import asgi, urls
from tests import rooms, teaching, walls
from tests.apps.cast import MONDAY_10PM, Teacher, bearer, logged_in, work
from tests.apps.crews.conftest import Crew

OWNER = {"owner"}
MANAGERS = {"manager", *OWNER}
SIGNERS, INSPECTING = {"inspector", *OWNER}, {"inspector", *MANAGERS}
READERS = {"viewer", "supervisor", "inspector", "health", *MANAGERS}
WEARERS, PERSONAL = {"health", *MANAGERS}, {"health", *OWNER}
MEMBERS = {"colleague", *READERS}
PEOPLE = {"outsider", "operator", *MEMBERS}

# Open to strangers. None shows a tenant's data, but to the holder of a link's secret.
PUBLIC = {
    *("schema", "health", "connect", "authority", "microphone", "setup", "invitation"),
    *("account_login", "account_logout", "account_inactive", "account_reset_password"),
    *("account_reset_password_done", "account_reset_password_from_key"),
    "account_reset_password_from_key_done",
}
# Route names -> who may read, and who may change.
RIGHTS = {
    r"(api-)?(operator|password-link|networks|uptime)": ({"operator"}, {"operator"}),
    r"api-organisation|api-org-projects-list": (MEMBERS, OWNER),
    r"project-delete": (OWNER, OWNER),
    r"(api-)?(people|audit|invitations)(-list|-detail)?|person|area|sensor": (MANAGERS, MANAGERS),
    r"camera-(new|settings)": (MANAGERS, MANAGERS),
    r"channels?(-new)?|api-channels-.*|route(-new)?": (MANAGERS, MANAGERS),
    r"(api-)?contact": (MANAGERS, MANAGERS),  # of somebody else
    r"contact-test": ({"supervisor", *MANAGERS}, MANAGERS),
    r"alerts|reach|api-(mutes|permits)-.*": (READERS, {"supervisor", *MANAGERS}),
    r"mute-(new|like|end)|permit-.*": ({"supervisor", *MANAGERS}, {"supervisor", *MANAGERS}),
    r"zone|api-zones-.*|api-confirm": (READERS, {"supervisor", *MANAGERS}),
    r"zone-(new|delete)|camera-confirm": ({"supervisor", *MANAGERS}, {"supervisor", *MANAGERS}),
    r"api-uploads-.*|api-chunks": ({"device", *MANAGERS}, {"device", *MANAGERS}),
    r"alert|api-alerts-.*": (READERS, {"supervisor", *MANAGERS}),
    r"span|api-spans-.*": (READERS, INSPECTING),
    r"inspections-sign|inspection-sign": (SIGNERS, SIGNERS),
    r"api-reports-.*": (READERS, SIGNERS),
    r"(api-)?report-check": (READERS, READERS),
    r"footage-list|practice": (READERS, INSPECTING),
    r"(inspection|element|method|nonconformance|footage|use)-.*|report-print": (INSPECTING,) * 2,
    r"api-footage-uploads-.*": (INSPECTING, INSPECTING),
    r"api-(methods|elements|inspections|nonconformances|footage|uses)-.*": (READERS, INSPECTING),
    r"scan-place|walkway-delete|api-scan-uploads-.*": ({"supervisor", *MANAGERS},) * 2,
    r"api-(scans|hazards|walkways)-.*": (READERS, {"supervisor", *MANAGERS}),
    r"api-pins-.*": (READERS, INSPECTING),
    r"span-new": (INSPECTING, INSPECTING),
    r"strain|api-wearable-uploads-list": (MANAGERS, MANAGERS),
    r"api-wearable-uploads-detail": (OWNER, OWNER),  # it is the owner's own
    r"wearer-activity|api-wearer-export|api-wearers-spans": (PERSONAL, PERSONAL),
    r"wearable-file.*|api-wearable-files-(detail|confirm)": (PERSONAL, OWNER),
    r"wearers?|api-wearers-.*|api-wearable-files-list": (WEARERS, MANAGERS),
    r"review|example.*|api-examples-.*|api-teaching-uploads-list": (INSPECTING, INSPECTING),
    r"parcel|api-teaching-uploads-.*": (OWNER, OWNER),  # it is the owner's own
    r"api-model-export|api-shared-models-.*": (MANAGERS, MANAGERS),
    r"api-batches": ({"worn device"}, {"worn device"}),
}


def test_every_route_socket_and_file_is_closed_to_all_but_those_with_the_right(
    acme, rival, rendered, room
):
    annex = acme.new_project("Annex")
    ids, device = furnish(acme, rendered("dig"))
    wearer = (crew := Crew(acme)).enrol()
    ids |= furnish_tool_maps(acme, room) | {
        "wearers": wearer["id"],
        "wearable-files": crew.upload(wearer)["id"],
        "wearable-uploads": acme.post("wearable-uploads/", name="a", size=9, wearer=wearer["id"])[
            "id"
        ],
    }
    ids |= furnish_teaching(acme, annex)
    callers = {role: acme.person(role) for role in READERS - OWNER} | {
        "owner": acme.owner,
        "colleague": acme.person("manager inspector health", "colleague", annex),
        "outsider": rival.owner,
        "operator": logged_in(User.objects.create(email="op@example.com", is_operator=True)),
        "device": bearer(device),
        "worn device": bearer(wearer["secret"]),
        "other device": bearer(rival.post("sensors/", name="Mic")["secret"]),
        "wrong token": bearer("sp_0"),
        "stranger": Client(),
    }
    routes = list(walk(urls.urlpatterns))
    assert {name for name, *_ in routes} > PUBLIC and len(routes) > 100
    wrong = []
    for name, route, view in (r for r in routes if r[0] not in PUBLIC):
        for method in methods(view):
            allowed = may(name, route, method)
            for who, client in callers.items():
                status = ask(client, method, fill(route, acme.project.path, ids))
                if name == "token-revoke" or name == "api-tokens-detail":
                    allowed = OWNER | (PEOPLE if status == 405 else set())  # it is the owner's own
                if who == "manager" and "wearable-" in route and "<int:pk>" in route:
                    status = 403 if status in (404, 405) else 0  # another's file does not exist
                if who in INSPECTING - OWNER and "teaching-uploads/<int:pk>" in route:
                    status = 403 if status in (404, 405) else 0
                if not fits(status, who, allowed, route):
                    wrong.append((who, method, name, status))
            # Our ids, under a path that is the caller's own.
            for who, home in (("outsider", rival.project), ("colleague", annex)):
                if (
                    "<int:pk>" in route
                    and "<slug:org>" in route
                    and ("project>" in route or who == "outsider")
                ):
                    status = ask(callers[who], method, fill(route, home.path, ids))
                    if status not in (404, 405):
                        wrong.append((f"{who} at home", method, name, status))
    assert not wrong, "\n".join(map(str, wrong))

    for socket in urls.sockets:
        path = fill(str(socket.pattern), acme.project.path, ids)
        let_in = {who for who, client in callers.items() if connects(client, path)}
        assert let_in == (READERS if "project>" in str(socket.pattern) else set())
        assert not connects(acme.owner, path, origin=b"https://elsewhere.example")

    stored = next(acme.project.folder.glob("*/original")).relative_to(
        acme.project.folder.parents[1]
    )
    for prefix in ("/", "/media/", "/files/", "/static/"):
        assert acme.owner.get(f"{prefix}{stored}").status_code == 404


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


def methods(view):
    if not hasattr(view, "cls"):
        return ["get", "post"]
    every = ("get", "post", "put", "patch", "delete")
    return [m for m in every if m in getattr(view, "actions", ()) or hasattr(view.cls, m)]


def fill(route, place, ids):
    if route.endswith("recordings/<int:pk>/picture/"):
        ids = ids | {"recordings": ids["films"]}
    route = route.replace("<slug:transport>", "sms").replace("<slug:sense>", "sound")
    route = route.replace("<slug:org>", place[0]).replace("<slug:project>", place[1])
    return "/" + re.sub(r"([\w-]+)/<int:pk>", lambda found: f"{found[1]}/{ids[found[1]]}", route)


def may(name, route, method):
    if (name, method) == ("api-project", "delete"):
        return OWNER
    default = (PEOPLE, PEOPLE)
    if "<slug:org>" in route:
        default = (READERS, MANAGERS) if "<slug:project>" in route else (OWNER, OWNER)
    listed = [pair for pattern, pair in RIGHTS.items() if re.fullmatch(pattern, name)]
    return (listed or [default])[0][method != "get"]


def ask(client, method, path):
    with transaction.atomic():
        response = client.generic(method.upper(), path, "{}", "application/json")
        transaction.set_rollback(True)
    is_sent_to_log_in = response.get("Location", "").startswith("/accounts/login/")
    return 401 if is_sent_to_log_in else response.status_code


def fits(status, who, allowed, route):
    if who in allowed:
        return status < 500 and status not in (401, 403, 404)
    has_no_login = who in ("stranger", "wrong token") or ("device" in who and "api/" not in route)
    if has_no_login:
        return status == 401
    insiders = {"device", "worn device", *READERS} if "<slug:project>" in route else MEMBERS
    if "<slug:org>" in route:  # another tenant's place does not even exist
        return status == (403 if who in insiders else 404)
    return status in (403, 404)


@async_to_sync
async def connects(client, path, origin=b"http://localhost"):
    cookie = client.cookies.output(attrs=[], header="", sep=";").encode()
    socket = WebsocketCommunicator(
        asgi.application, path, [(b"cookie", cookie), (b"origin", origin)]
    )
    is_connected, _ = await socket.connect(10)
    await socket.disconnect()
    return is_connected
