import gc
import json
import os
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import numpy as np
import pytest
from click.testing import CliRunner
from filelock import FileLock

import siteportal.celery  # noqa: F401
from ml.simulate import examples, procedures, rooms
from siteportal import cli
from tests import standins
from tests.rooms import LYING
from tests.running import Portal, until

gc.set_threshold(100_000)  # with torch and Django loaded, each collection is slow
SHARED = pytest.StashKey()

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def _common(tmp_path_factory):
    """A folder that all the test processes share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session", autouse=True)
def _own_cache(_common):
    os.environ["SITEPORTAL_CACHE_DIR"] = os.environ.get("TEST_CACHE", str(_common / "cache"))
    os.environ["SITEPORTAL_TRAINING_NICENESS"] = "0"  # or the other tests would starve it


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("SITEPORTAL_TEST_DATA", "../shared/data"))
    if not folder.is_dir():
        pytest.skip(f"no real recordings in {folder}: set SITEPORTAL_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def real_sounds(real_data):
    return real_data / "sound"


@pytest.fixture(scope="session")
def rendered(_common):
    """The path of a rendered video, by the work in it. Each is made once for the whole run."""

    def rendered(work):
        path = _common / f"{work}.mp4"
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                examples.write(path, examples.trench((512, 288), work), 4)
        return path

    return rendered


@pytest.fixture(scope="session")
def room(_common):
    """A simulated scan: its `folder`, and the label and position of each tool `lying` in it."""
    folder, truth = _common / "room", _common / "room.json"
    with FileLock(_common / "room.lock"):
        if not truth.exists():
            lying = rooms.write_scan(folder, 4, LYING, 10, (640, 480))
            truth.write_text(json.dumps([(each.label, each.position_m.tolist()) for each in lying]))
    lying = [(label, np.array(at)) for label, at in json.loads(truth.read_text())]
    return SimpleNamespace(folder=folder, lying=lying)


@pytest.fixture(scope="session")
def figures_model(_common):
    """A model of work steps, trained once on stick figures. Its data set lies beside it."""
    folder = _common / "steps"
    with FileLock(_common / "steps.lock"):
        if not (folder / "model" / "card.json").exists():
            data = procedures.write_data_set(folder / "data", 8, seed=0)
            train = ["train", "steps", str(data), "--out", str(folder / "model"), "--steps", "80"]
            assert CliRunner().invoke(cli.main, train, catch_exceptions=False).exit_code == 0
    return folder / "model"


@pytest.fixture(scope="session")
def portal(tmp_path_factory, pytestconfig):
    """`siteportal up` itself: Daphne, the Celery workers, the watcher, the courier and SQLite."""
    with Portal(tmp_path_factory.mktemp("portal")) as running:
        pytestconfig.stash[SHARED] = running
        yield running
        assert "Traceback" not in running.output()


def pytest_runtest_setup(item):
    """The rest give way to the tests of live processes, which starve if they fall behind."""
    if not _is_live(item):
        os.setpriority(os.PRIO_PROCESS, 0, 19)
        if running := item.config.stash.get(SHARED, None):
            running.process.terminate()


@pytest.fixture
def site(portal):
    """A new project in the running portal, with its owner's API client."""
    with portal.new_project() as client:
        yield client
        until(portal.is_healthy)
        client.silence()


@pytest.fixture
def receiver():
    with standins.Receiver() as server:
        yield server


@pytest.fixture
def twilio():
    with standins.Twilio() as server:
        yield server


@pytest.fixture
def mailbox():
    with standins.Mailbox() as server:
        yield server


@pytest.fixture
def broker(tmp_path):
    with standins.Broker(tmp_path) as server:
        yield server


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Live tests go first, in one process: each portal and browser uses CPU for as long as it
    runs, so several at once take longer than one after another."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("live" if _is_live(item) else item.path.stem))
    yield
    items.sort(key=lambda item: not _is_live(item))


def _is_live(item):
    return item.path.parent.name in ("browser", "portal")
