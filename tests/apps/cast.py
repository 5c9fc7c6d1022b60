"""The standing cast: an organisation with its owner and a project, and whoever they let in."""

import io
import zipfile
from datetime import datetime

from asgiref.sync import async_to_sync
from django.test import Client
from django_scopes import scope

from apps.accounts import services as accounts
from apps.accounts.models import Member
from apps.jobs import worker
from apps.projects import services, tenancy
from apps.projects.models import Assignment
from apps.teaching import choosing
from ml import cards
from tests import sounds
from tests.cameras import TRENCH

PASSWORD = "a long enough password"
MONDAY_9AM = "2026-06-01T09:00:00+01:00"
MONDAY_10PM = "2026-06-01T22:00:00+01:00"


def ts(iso):
    return datetime.fromisoformat(iso).timestamp()


def work():
    """Run what is queued, as a worker would."""
    worker.drain("analysis")
    worker.drain("live")


def body(response):
    @async_to_sync
    async def gather():
        return b"".join([part async for part in response.streaming_content])

    return gather()


def logged_in(user):
    client = Client()
    client.force_login(user)
    client.user = user
    return client


def bearer(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"})


class Tenant:
    def __init__(self, name):
        self.organisation = accounts.create_organisation(name)
        self.owner = logged_in(self.member("owner", is_owner=True).user)
        self.project = self.new_project("Tower")
        self.api = self.project.url("api-project")
        self.pages = self.project.url("overview")

    def member(self, name, is_owner=False):
        user = accounts.create_user(f"{name}@{self.organisation.slug}.example", PASSWORD)
        return Member.objects.create(organisation=self.organisation, user=user, is_owner=is_owner)

    def new_project(self, name):
        with scope(organisation=self.organisation):
            return services.create_project(
                self.organisation, self.owner.user, name, time_zone="Europe/London"
            )

    def person(self, role, name=None, project=None):
        member = self.member(name or role)
        Assignment.objects.create(
            project=project or self.project, member=member, roles=role.split()
        )
        return logged_in(member.user)

    def inside(self):
        return tenancy.inside(self.project)

    def call(self, verb, path, expect=None, by=None, **fields):
        send = getattr(by or self.owner, verb)
        if verb == "get":
            response = send(self.api + path, fields)
        else:
            response = send(self.api + path, fields, content_type="application/json")
        assert response.status_code in ([expect] if expect else [200, 201, 204]), response.content
        return response.json() if response.content else None

    def get(self, path, **query):
        answer = self.call("get", path, **query)
        return answer.get("results", answer)

    def post(self, path, **fields):
        return self.call("post", path, **fields)

    def patch(self, path, **fields):
        return self.call("patch", path, **fields)

    def send(self, upload, offset, chunk, by=None, to="uploads"):
        return (by or self.owner).patch(
            f"{self.api}{to}/{upload['id']}/", chunk, headers={"Upload-Offset": str(offset)}
        )

    def upload(
        self, content=None, name="day.wav", start=MONDAY_9AM, analyse=True, to="uploads", **fields
    ):
        content = sounds.wav(sounds.site()) if content is None else content
        upload = self.post(f"{to}/", name=name, size=len(content), start=start, **fields)
        if content:
            upload = self.send(upload, 0, content, fields.get("by"), to).json()
        if analyse:
            work()
        return self.get(f"recordings/{upload['recording']}/")

    def film(self, path, outline=TRENCH, **fields):
        """A camera with one zone, and its analysed video."""
        camera = self.post("cameras/", name="Gate")
        self.post("zones/", camera=camera["id"], name="Gas main", outline=outline)
        return camera, self.upload(path.read_bytes(), path.name, camera=camera["id"], **fields)

    def chunk(self, sensor, samples, start, **query):
        content = samples if isinstance(samples, bytes) else sounds.wav(samples)
        return bearer(sensor["secret"]).post(
            f"{self.api}sensors/{sensor['id']}/chunks/",
            content,
            "audio/wav",
            query_params={"start": start, **query},
        )

    def spans(self, since=MONDAY_9AM, **query):
        """(label, start, end), in seconds since a moment."""
        zero = ts(since) if isinstance(since, str) else since
        rows = self.get("spans/", **query)
        return [
            (s["label"], round(ts(s["start"]) - zero, 2), round(ts(s["end"]) - zero, 2))
            for s in rows
        ]


class Teacher:
    def __init__(self, tenant):
        self.tenant = tenant

    def send(self, content, name, **fields):
        parcel = self.tenant.post("teaching-uploads/", name=name, size=len(content), **fields)
        self.tenant.send(parcel, 0, content, to="teaching-uploads")
        work()
        return self.tenant.get(f"teaching-uploads/{parcel['id']}/")

    def add(self, sense, content, name="a.wav", **fields):
        self.send(content, name, sense=sense, **fields)
        return max((e for e in self.examples() if e["reason"] == "upload"), key=lambda e: e["id"])

    def examples(self, **query):
        """Gathered, and made ready."""
        self.tenant.get("examples/")
        work()
        return self.tenant.get("examples/", **query)

    def label(self, example, **said):
        return self.tenant.patch(f"examples/{example['id']}/", state="labelled", **said)

    def download(self, path):
        return body(self.tenant.owner.get(self.tenant.api + path))

    def exported(self, sense):
        self.examples()
        return zipfile.ZipFile(io.BytesIO(self.download(f"examples/zip/?sense={sense}")))

    def train(self, sense):
        training = self.tenant.post("trainings/", sense=sense)
        worker.drain("training")
        return self.tenant.get(f"trainings/{training['id']}/")

    def install(self, folder):
        """A model that is known to be sound, put to use."""
        with self.tenant.inside():
            row = choosing.keep(self.tenant.project, cards.load(folder, None), "", "Imported")
        return self.tenant.post(f"site-models/{row.pk}/promote/")["id"]
