"""The jobs that fill the demo. Only workers import this module.

What is slow to render or train lies in `inputs/`, which `make demo-inputs` fills.
"""

import io
import json
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial, wraps
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.utils import timezone

from apps.accounts.models import User
from apps.cameras import services as cameras
from apps.crews import services as crews
from apps.crews.models import SLOT_S, Wearing
from apps.inspections import deciding, elements, methods
from apps.inspections import services as inspections
from apps.inspections.models import Element, Footage, Inspection, Method
from apps.inspections.reports import signing
from apps.jobs.leases import Lease
from apps.jobs.models import Job
from apps.overview.demo.site import INPUTS, INSIDE, YARD, then
from apps.permits import services as permits
from apps.plans import services as plans
from apps.plans.models import Task
from apps.projects.models import Area, Project
from apps.recordings import pieces, uploads
from apps.recordings.models import STEPS, TOOLS, Upload, personal
from apps.teaching import choosing
from apps.toolmaps import services as toolmaps
from apps.toolmaps.models import Scan, Walkway
from apps.zones import services as zones
from ml import cards
from ml.errors import BadInputError
from ml.simulate import examples, procedures, sounds, wrists
from ml.spans import Span
from ml.steps.methods import Step

_HEARD_S = 600
_WORK = {
    INSIDE: [
        *(Span("drilling", start, start + 20) for start in (10, 50, 90, 130)),
        *(Span("hammering", start, start + 40) for start in (330, 390)),
    ],
    YARD: [
        Span("engine", 5, 110),
        Span("reversing_beeper", 85, 105),
        *(Span("jackhammer", start, start + 50) for start in (130, 200, 270)),
        *(Span("grinding", start, start + 35) for start in (400, 540)),
    ],
}
_PLAN = (
    ("Drill for the fixings", INSIDE, "drilling", 0, 170),
    ("Fix the formwork", INSIDE, "hammering", 200, 450),
    ("Break out the old slab", YARD, "jackhammer", 120, 260),
)
_WALLS = {"Wall A": procedures.ORDER, "Wall B": ("brush", "level")}
_SHIFT = [("walk", 90), ("overhead", 240), ("stand", 60), ("walk", 60), ("overhead", 150)]


def _stage(fill: Callable[..., None]) -> Callable[..., None]:
    """Each is one transaction, so one that is cut off can start again."""

    @wraps(fill)
    def job(lease: Lease, user_id: int, **arguments: Any) -> None:
        with lease.commit():
            fill(lease.job.project, User.objects.get(pk=user_id), **arguments)

    return job


@_stage
def camera(project: Project, owner: User) -> None:
    clips = [(INPUTS / name).read_bytes() for name in ("dig.mp4", "parked.mp4")]
    made = cameras.create_loop(project, owner, "Gate camera", Area.objects.get(name=YARD), clips)
    zones.create(owner, made, name="Gas main", outline=_about()["trench"])


def sound(lease: Lease, user_id: int) -> None:
    rng = np.random.default_rng(examples.SEED)
    files = {name: pieces.encode(sounds.site(its, _HEARD_S, rng)) for name, its in _WORK.items()}
    _stage(_heard)(lease, user_id, files=files)


def _heard(project: Project, owner: User, files: dict[str, bytes]) -> None:
    """With a plan, and a permit for hot work that runs out too soon."""
    start_ts, areas = _start_ts(project), {area.name: area for area in Area.objects.all()}
    permit: dict[str, Any] = {
        "reference": "HW-1",
        "issuer": "The demo",
        "method": "hot",
        "area": areas[YARD],
    }
    permits.issue(project, owner, start_ts=start_ts, end_ts=start_ts + 480, **permit)
    for name, area, label, first_s, last_s in _PLAN:
        window = {"start_ts": start_ts + first_s, "end_ts": start_ts + last_s}
        plans.save(
            Task(project=project), owner, name=name, area=areas[area], activities=[label], **window
        )
    plans.save(
        Task(project=project),
        owner,
        name="Grind the kerbs",
        area=areas[YARD],
        activities=["grinding"],
        start_ts=start_ts - 3600,
        end_ts=start_ts - 600,
    )
    for name, flac in files.items():
        _send(
            partial(uploads.begin, area=areas[name], start_ts=start_ts),
            project,
            owner,
            f"Simulated, {name}.flac",
            flac,
        )


@_stage
@personal()
def crew(project: Project, owner: User) -> None:
    rng, area = np.random.default_rng(examples.SEED), Area.objects.get(name=INSIDE)
    for number in range(1, 4):
        wearer = crews.enrol(
            project, owner, "Electricians", name=f"Simulated wearer {number}", area=area
        )
        header = "time_s,acc_x_g,acc_y_g,acc_z_g"
        np.savetxt(
            table := io.BytesIO(),
            wrists.worn(_SHIFT, 25, rng),
            "%.3f",
            ",",
            header=header,
            comments="",
        )
        begin = partial(crews.begin_upload, wearer=wearer, start_ts=_start_ts(project))
        upload = _send(begin, project, owner, "Simulated.csv", table.getvalue())
        crews.correct(Wearing.objects.get(upload=upload), owner, is_confirmed=True)


@_stage
def walls(project: Project, owner: User) -> None:
    model = cards.load(INPUTS / "steps", STEPS)
    choosing.promote(choosing.keep(project, model, "The demo", "For the demo only"), owner)
    steps = [Step(name.title(), name) for name in procedures.ORDER]
    method = methods.save(Method(project=project), owner, "Simulated lining", steps)
    rng, area = np.random.default_rng(examples.SEED), Area.objects.get(name=INSIDE)
    for number, (name, order) in enumerate(_WALLS.items()):
        element = elements.save(Element(project=project), owner, name, method, area)
        with tempfile.NamedTemporaryFile() as file:
            table = procedures.write_table(
                Path(file.name), procedures.acted(rng, order)[0]
            ).read_bytes()
        begin = partial(
            uploads.begin, area=area, start_ts=_start_ts(project) + 120 * number, sense=STEPS
        )
        upload = _send(begin, project, owner, f"Simulated, {name}.csv", table)
        inspections.assign(
            list(element.inspections.all()), owner, [Footage.objects.get(pk=upload.recording_id)]
        )
    then(project, owner.pk, "reports")


@_stage
def reports(project: Project, owner: User) -> None:
    """Each is decided as the check has it. One that is inconclusive is left for a person."""
    mending: dict[str, Any] = {"owner": owner, "due": timezone.localdate() + timedelta(days=7)}
    for inspection in Inspection.objects.filter(state=Inspection.State.TO_REVIEW):
        reason = "Decided and signed by the demo, on simulated input."
        deciding.decide(inspection, owner, inspection.verdict, reason, **mending)
        signing.sign(inspection, owner, time.time() + 1)
    then(project, owner.pk, "scan")  # the slowest comes last


@_stage
def scan(project: Project, owner: User) -> None:
    begin = partial(
        uploads.begin, area=Area.objects.get(name=INSIDE), start_ts=_start_ts(project), sense=TOOLS
    )
    upload = _send(begin, project, owner, "Simulated scan.zip", (INPUTS / "scan.zip").read_bytes())
    then(project, owner.pk, "walkway", scan=upload.recording_id)


@_stage
def walkway(project: Project, owner: User, scan: int) -> None:
    """Past where the simulator laid a tool."""
    if not (found := Scan.objects.filter(pk=scan).filter(to_plan__isnull=False).first()):
        raise BadInputError("The demo's scan has no map to draw on.")
    x, y, *_ = (np.array(found.to_plan) @ [*_about()["tool_m"], 1]).tolist()
    outline = [[x + dx, y + dy] for dx, dy in ((-0.3, -0.9), (0.3, -0.9), (0.3, 0.9), (-0.3, 0.9))]
    toolmaps.save_walkway(
        Walkway(project=project, scan=found), owner, name="To the stairs", outline=outline
    )


def _about() -> dict[str, Any]:
    return json.loads((INPUTS / "about.json").read_bytes())


def _start_ts(project: Project) -> float:
    """A quarter of an hour of working time that was over when the demo began."""
    began_ts = Job.objects.earliest("pk").created_at.timestamp() // SLOT_S * SLOT_S
    slots = (began_ts - back * SLOT_S for back in range(2, 1000))
    return next(
        (ts for ts in slots if not project.out_of_hours(ts - 3600, ts + SLOT_S)),
        began_ts - 2 * SLOT_S,
    )


def _send(
    begin: Callable[..., Upload], project: Project, owner: User, name: str, content: bytes
) -> Upload:
    upload = begin(project, owner, name=name, size=len(content))
    for offset in range(0, len(content), settings.CHUNK_BYTES):
        uploads.append(upload, owner, offset, content[offset : offset + settings.CHUNK_BYTES])
    return upload
