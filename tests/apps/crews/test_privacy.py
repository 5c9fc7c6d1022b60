"""Without the right, nothing anywhere gives less than a total of three people."""

import re
import time

from apps.live.models import Event
from apps.recordings.models import Span, personal
from siteportal import urls
from tests import wrists
from tests.apps.cast import body
from tests.apps.crews.conftest import NINE
from tests.apps.test_access import walk

RANGE = {"start": NINE - 3600, "end": NINE + 86400}


def everything_read(tenant, client, ids):
    """Every page, API reply and export of the project, for each id that might mean something."""
    said = {}
    for _, route, _ in walk(urls.urlpatterns):
        if "<slug:project>" not in route or "transport" in route:
            continue
        route = route.replace("<slug:org>", tenant.project.path[0])
        for pk in ids if "<int:pk>" in route else [0]:
            path = "/" + re.sub(
                r"<int:\w+>", str(pk), route.replace("<slug:project>", tenant.project.slug)
            )
            for query in ({}, RANGE | {"wearer": ids[0]}, RANGE) if "timeline" in path else [RANGE]:
                response = client.get(path, query)
                content = body(response) if response.streaming else response.content
                said[path] = said.get(path, "") + content.decode(errors="replace")
    return said


def test_one_persons_activity_shows_nowhere_without_the_right(acme, crew, clock):
    uploader, walking = acme.person("manager", "uploader"), wrists.rows([("walk", 30)], start=NINE)
    trio = [crew.enrol(f"Named {n}") for n in range(3)]
    for wearer in trio:
        crew.confirm(crew.upload(wearer, wrists.csv(walking), uploader), uploader)
    # Only one of them, and one of a crew of two, ever work overhead.
    pair = [crew.enrol(f"Named {n}", "Pair") for n in range(2)]
    for wearer in (trio[0], *pair):
        crew.push(wearer, wrists.batch(wrists.rows([*wrists.WORK, ("lie", 15)], start=NINE + 3600)))
    crew.settle()
    with acme.inside(), personal():
        (span, *_) = Span.objects.filter(label="overhead")
        events = list(Event.objects.values_list("kind", "data"))
    assert time.time() > NINE + 4500 and not re.search("Named|Wearer|overhead|walk", str(events))

    def shows(said, pattern):
        return {
            path.rstrip("/0123456789").rpartition("/")[2]
            for path, text in said.items()
            if re.search(pattern, text)
        }

    ids = sorted({trio[0]["id"], span.recording_id, span.pk}, key=lambda pk: pk != trio[0]["id"])
    found = r'"label":"overhead"|"overhead":\d|,overhead,|data-label="overhead"'
    viewer = everything_read(acme, acme.person("viewer inspector", "viewer"), ids)
    assert shows(viewer, r"Named \d|Wearer [A-Z0-9]{4}") == set()
    manager = everything_read(acme, acme.person("manager"), ids)
    for said in (viewer, manager):
        assert shows(said, found) == {"wearable-model"} and shows(said, r"Person\.csv") == set()
    days = {day["crew"]: day for day in acme.get("crew-totals/")}
    assert (days["Pair"]["activities"], days["Dry liners"]["is_partial"]) == (None, True)
    assert days["Dry liners"]["activities"] == {"walk": 90}

    own = acme.get(f"wearers/{trio[0]['id']}/spans/", by=uploader)
    assert {each["label"] for each in own} == {"walk"}
    health = everything_read(acme, acme.person("health"), ids)
    assert shows(health, found) >= {"spans", "timeline", "activity"}
    looks = [each["actor"] for each in acme.get("audit/") if "looked" in each["action"]]
    assert {each.partition("@")[0] for each in looks} == {"uploader", "health"}
