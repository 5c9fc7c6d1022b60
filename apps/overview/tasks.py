"""Makes the demo's recordings. Only workers import this module."""

import tempfile
import time
from pathlib import Path

import numpy as np

from apps.accounts.models import User
from apps.cameras import services as cameras
from apps.jobs.leases import Lease
from apps.projects.models import Area, Project
from apps.recordings import pieces, uploads
from apps.zones import services as zones
from ml.simulate import examples, sounds
from ml.spans import Span

_DURATION_S = 300
_SEED = 1905  # no model has been trained on these very sounds
_PLAN = {
    "Ground floor": [
        *(Span("drilling", start, start + 14) for start in (10, 40, 75, 200)),
        *(Span("hammering", start, start + 35) for start in (60, 130, 240)),
    ],
    "Yard": [
        Span("engine", 5, 110),
        Span("reversing_beeper", 85, 105),
        Span("jackhammer", 130, 185),
        Span("grinding", 215, 250),
    ],
}


def film_demo(lease: Lease, user_id: int) -> None:
    """A dig inside a zone, shortly before the end of the last working day."""
    project, owner = lease.job.project, User.objects.get(pk=user_id)
    film = examples.trench((640, 360))
    with tempfile.TemporaryDirectory() as folder:
        mp4 = examples.write(Path(folder) / "trench.mp4", film, 8).read_bytes()
    with lease.commit():
        yard, _ = Area.objects.get_or_create(project=project, name="Yard")
        camera = cameras.create(project, owner, "Gate camera", yard)
        zones.create(owner, camera, name="Gas main", outline=film.dug_ground(2).tolist())
        start_ts = _last_evening_ts(project) - 150
        upload = uploads.begin(project, owner, "Rendered.mp4", len(mp4), None, start_ts, camera)
        uploads.append(upload, owner, 0, mp4)


def _last_evening_ts(project: Project) -> float:
    now = time.time()
    return project.out_of_hours(now - 7 * 86400, now - _DURATION_S)[-1][0]


def record_demo(lease: Lease, user_id: int) -> None:
    """Five minutes in two areas, across the end of the last working day."""
    project, owner = lease.job.project, User.objects.get(pk=user_id)
    rng = np.random.default_rng(_SEED)
    files = {
        name: pieces.encode(sounds.site(plan, _DURATION_S, rng)) for name, plan in _PLAN.items()
    }
    with lease.commit():
        for name, flac in files.items():
            area, _ = Area.objects.get_or_create(project=project, name=name)
            start_ts = _last_evening_ts(project) - 210
            upload = uploads.begin(
                project, owner, f"Simulated, {name}.flac", len(flac), area, start_ts
            )
            uploads.append(upload, owner, 0, flac)
