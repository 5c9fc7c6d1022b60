import pytest

from apps.crews import streaming
from tests import wrists
from tests.apps.cast import MONDAY_9AM, bearer, ts, work

NINE = ts(MONDAY_9AM)


class Crew:
    def __init__(self, tenant):
        self.tenant = tenant

    def enrol(self, name="Named Person", crew="Dry liners", **fields):
        wearer = self.tenant.post("wearers/", name=name, crew=crew, **fields)
        return self.tenant.post(f"wearers/{wearer['id']}/token/")

    def upload(self, wearer, content=None, by=None, name="Named Person.csv"):
        content = content or wrists.csv(wrists.rows(start=NINE))
        fields = {"name": name, "size": len(content), "wearer": wearer["id"]}
        upload = self.tenant.post("wearable-uploads/", by=by, **fields)
        file = self.tenant.send(upload, 0, content, by, "wearable-uploads").json()["recording"]
        work()
        return self.tenant.get(f"wearable-files/{file}/", by=by)

    def confirm(self, file, by=None, **corrections):
        self.tenant.post(f"wearable-files/{file['id']}/confirm/", by=by, **corrections)
        work()
        return self.tenant.get(f"wearable-files/{file['id']}/", by=by)

    def push(self, wearer, body, **query):
        path = f"{self.tenant.api}batches/"
        return bearer(wearer["secret"]).post(path, body, "application/json", query_params=query)

    def settle(self):
        streaming.sweep()
        work()

    def spans(self, wearer, since=NINE):
        found = self.tenant.get(f"wearers/{wearer['id']}/spans/")
        return [
            (s["label"], round(ts(s["start"]) - since), round(ts(s["end"]) - since)) for s in found
        ]


@pytest.fixture
def crew(acme):
    return Crew(acme)
