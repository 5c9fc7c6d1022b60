import io
import zipfile

import pytest

from tests import walls
from tests.apps.cast import MONDAY_9AM, Teacher, body, ts, work

NINE = ts(MONDAY_9AM)


class Wall:
    """An inspection, as its inspector works it through the API."""

    def __init__(self, acme, by, id):
        self.acme, self.by, self.id, self.path = acme, by, id, f"inspections/{id}/"

    def get(self):
        return self.acme.get(self.path)

    def do(self, action, expect=None, **fields):
        return self.acme.call("post", f"{self.path}{action}/", expect, self.by, **fields)

    def check(self, of="findings"):
        found = self.get()
        verdict = found["verdict" if of == "findings" else "model_verdict"]
        return verdict, *((each["kind"], each["step"]) for each in found[of])

    def upload(self, content, name="wall.mp4", start=NINE):
        fields = {"name": name, "size": len(content), "start": start}
        upload = self.acme.post("footage-uploads/", by=self.by, **fields)
        recording = self.acme.send(upload, 0, content, self.by, "footage-uploads").json()[
            "recording"
        ]
        self.do("recordings", recordings=[recording])
        work()
        return self.acme.get(f"footage/{recording}/")

    def mark(self, footage, letters, each_s=1):
        """One after another, from the start of the recording."""
        zero = ts(footage["start"])
        return [
            self.acme.post(
                "spans/",
                by=self.by,
                recording=footage["id"],
                label=walls.STEPS.get(letter, letter),
                start=zero + n * each_s,
                end=zero + (n + 1) * each_s,
            )
            for n, letter in enumerate(letters)
        ]

    def witness(self, letters, start=NINE, each_s=600):
        for n, letter in enumerate(letters):
            times = {"start": start + n * each_s, "end": start + (n + 1) * each_s}
            self.do("witness", activity=walls.STEPS.get(letter, letter), **times)

    def fail(self, **fields):
        return self.do(
            "decide", decision="fail", owner=self.by.user.email, due="2026-06-08", **fields
        )

    def sign(self):
        (report,) = self.acme.post("reports/", by=self.by, inspections=[self.id])["reports"]
        work()
        return self.acme.get(f"reports/{report['id']}/")

    def page(self, name=""):
        return self.by.get(f"{self.acme.pages}{self.path}{name}").text


@pytest.fixture
def inspector(acme):
    return acme.person("inspector")


@pytest.fixture
def new_wall(acme, inspector):
    def new_wall(name="Wall 1", method=walls.PLASTER, **fields):
        known = {each["name"]: each for each in acme.get("methods/")}
        made = known.get(method["name"]) or acme.post("methods/", by=inspector, **method)
        element = acme.post("elements/", by=inspector, name=name, method=made["id"], **fields)
        return Wall(acme, inspector, acme.get("inspections/", element=element["id"])[0]["id"])

    return new_wall


@pytest.fixture
def wall(new_wall):
    return new_wall()


@pytest.fixture
def as_wall(acme, inspector):
    return lambda inspection: Wall(acme, inspector, inspection["id"])


@pytest.fixture
def film(tmp_path):
    return walls.video(tmp_path / "wall.mp4")


@pytest.fixture
def download(acme):
    def download(path, **query):
        answer = acme.owner.get(acme.api + path, query)
        assert answer.status_code == 200
        return zipfile.ZipFile(io.BytesIO(body(answer))) if "zip" in path else body(answer)

    return download


@pytest.fixture
def with_model(acme, figures_model):
    def with_model():
        Teacher(acme).install(figures_model)
        acme.post("senses/steps/analyse/")

    return with_model
