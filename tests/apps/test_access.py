"""Every route in the URLconf, by every method, as every kind of caller.

Who may pass is written here on its own, not read from the views. A new route is expected to be as
closed as the default for its place, until a line below says otherwise.
"""

import random
import re
from unittest.mock import patch

from asgiref.sync import async_to_sync
from channels.testing import WebsocketCommunicator
from django.db import transaction
from django.test import Client

from apps.accounts.models import User
from siteportal import asgi, urls
from tests.apps.cast import bearer, logged_in
from tests.apps.furniture import fill, furnish_whole, walk

OWNER = {"owner"}
MANAGERS = {"manager", *OWNER}
SIGNERS, INSPECTING = {"inspector", *OWNER}, {"inspector", *MANAGERS}
READERS = {"viewer", "supervisor", "inspector", "health", *MANAGERS}
WEARERS, PERSONAL = {"health", *MANAGERS}, {"health", *OWNER}
MEMBERS = {"colleague", *READERS}
PEOPLE = {"outsider", "operator", *MEMBERS}

# Open to strangers. None shows a tenant's data, but to the holder of a link's secret.
PUBLIC = {
    *(
        "schema",
        "mfa_authenticate",
        "connect",
        "authority",
        "microphone",
        "setup",
        "invitation",
    ),
    *("account_login", "account_logout", "account_inactive", "account_reset_password"),
    *("account_reset_password_done", "account_reset_password_from_key"),
    "account_reset_password_from_key_done",
}
# Route names -> who may read, and who may change.
RIGHTS = {
    r"(api-)?(operator(-health)?|password-link|networks|uptime|limits)": (
        {"operator"},
        {"operator"},
    ),
    r"api-organisation|api-org-projects-list": (MEMBERS, OWNER),
    r"project-delete": (OWNER, OWNER),
    r"(api-)?(people|audit|invitations|retention)(-list|-detail)?|person|area|sensor": (
        MANAGERS,
        MANAGERS,
    ),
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
    r"task(-new|-import)?": (MANAGERS, MANAGERS),
    r"daily-email": (READERS, READERS),
    r"api-batches": ({"worn device"}, {"worn device"}),
}


def test_every_route_socket_and_file_is_closed_to_all_but_those_with_the_right(
    acme, rival, rendered, room
):
    ids, annex, device, worn = furnish_whole(acme, rendered("dig"), room)
    callers = {role: acme.person(role) for role in READERS - OWNER} | {
        "owner": acme.owner,
        "colleague": acme.person("manager inspector health", "colleague", annex),
        "outsider": rival.owner,
        "operator": logged_in(User.objects.create(email="op@example.com", is_operator=True)),
        "device": bearer(device),
        "worn device": bearer(worn),
        "other device": bearer(rival.post("sensors/", name="Mic")["secret"]),
        "wrong token": bearer("sp_0"),
        "stranger": Client(),
    }
    routes = list(walk(urls.urlpatterns))
    assert {name for name, *_ in routes} > PUBLIC and len(routes) > 100
    wrong, rng = [], random.Random(0)
    for name, route, view in (r for r in routes if r[0] not in PUBLIC and "2fa" not in r[1]):
        for method in methods(view):
            allowed = may(name, route, method)
            # Every refusal is tried, but only two of those who may, since whole replies are slow.
            spared = rng.sample(sorted(allowed), len(allowed))[2:] if "token" not in name else ()
            for who, client in (each for each in callers.items() if each[0] not in spared):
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
        assert not connects(acme.owner, path, origin=b"http://localhost:3000")

    stored = next(each.key for each in acme.project.folder.files() if each.name == "original")
    for prefix in ("/", "/media/", "/files/", "/static/"):
        assert acme.owner.get(f"{prefix}{stored}").status_code == 404


def methods(view):
    if not hasattr(view, "cls"):
        return ["get", "post"]
    every = ("get", "post", "put", "patch", "delete")
    return [m for m in every if m in getattr(view, "actions", ()) or hasattr(view.cls, m)]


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
        asgi.application, path, [(b"cookie", cookie), (b"origin", origin), (b"host", b"localhost")]
    )
    with patch("channels.db.close_old_connections"):  # the test's own transaction is open
        is_connected, _ = await socket.connect(10)
        await socket.disconnect()
    return is_connected
