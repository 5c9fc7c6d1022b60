import time

import pytest

from apps.alerts import services
from apps.alerts.courier import Courier
from apps.alerts.models import Alert
from apps.alerts.transports import contract, http


class Pager:
    """A project with a supervisor and a manager, and its courier, on the test's clock."""

    PHONES = {"supervisor": "+447700900001", "manager": "+447700900002", "owner": "+447700900003"}

    def __init__(self, tenant, clock):
        self.tenant, self.clock, self.courier = tenant, clock, Courier()
        self.supervisor, self.manager = tenant.person("supervisor"), tenant.person("manager")
        self.members = {
            person["name"].partition("@")[0]: person["member"]
            for person in tenant.get("reach/")["people"]
        }

    def channel(self, transport, settings, **fields):
        fields = {"name": transport, "transport": transport, "settings": settings, **fields}
        return self.tenant.post("channels/", **fields)

    def sms(self, twilio, **settings):
        for name, phone in self.PHONES.items():
            self.tenant.call("put", f"contacts/{self.members[name]}/", phone=phone)
        return self.channel("sms", twilio.SETTINGS | settings)

    def relay(self, receiver, **fields):
        urls = {f"{way}_url": f"{receiver.url}/{way}" for way in ("on", "off")}
        return self.channel("relay", urls, **fields)

    def alarm(self, kind="digging", title="Digging in Gas main", run=True, **fields):
        usual = {"source": "test", "is_alarm": True, "place": "Gate", "subject": "zone:1"}
        usual |= {"start_ts": time.time(), "end_ts": time.time(), "summary": "It was seen."}
        with self.tenant.inside():
            made = services.raise_alert(
                self.tenant.project, kind=kind, title=title, **usual | fields
            )
        if run:
            self.wait(0)
        return made.pk

    def goes_on(self, pk):
        with self.tenant.inside():
            services.revise(Alert.objects.get(pk=pk), end_ts=time.time())
        self.wait(0)

    def mended(self, pk):
        with self.tenant.inside():
            services.withdraw(Alert.objects.get(pk=pk), "It is watched again.")
        self.wait(0)

    def answer(self, pk, state="acknowledged", **fields):
        answered = self.tenant.post(f"alerts/{pk}/answer/", state=state, **fields)
        self.wait(0)
        return answered

    def wait(self, seconds):
        """And then until the courier has nothing left to do."""
        self.clock.shift(seconds)
        self.courier.tick()
        while self.courier.errands:
            time.sleep(0.01)
            self.courier.tick()

    def state(self, pk):
        return self.tenant.get(f"alerts/{pk}/")["state"]

    def attempts(self, **query):
        return self.tenant.get("deliveries/", **query)[::-1]

    def states(self, **query):
        return [each["state"] for each in self.attempts(**query)]


@pytest.fixture
def pager(acme, clock, settings, twilio, caplog):
    settings.ALLOWED_NETWORKS, settings.TWILIO_URL = ["127.0.0.1/32"], twilio.url
    yield Pager(acme, clock)
    assert not [record for record in caplog.get_records("call") if record.exc_info]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(contract, "TIMEOUT_S", 1)
    monkeypatch.setattr(http, "TIMEOUT_S", 1)
