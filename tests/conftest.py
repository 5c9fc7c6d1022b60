import os
from pathlib import Path

import hypothesis
import pytest

import siteportal.celery  # noqa: F401
from tests.running import Portal

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["SITEPORTAL_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def real_sounds():
    folder = Path(os.environ.get("SITEPORTAL_TEST_DATA", "../shared/data")) / "sound"
    if not folder.is_dir():
        pytest.skip(f"no real recordings in {folder}: set SITEPORTAL_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def portal(tmp_path_factory):
    """`siteportal up` itself: Daphne, two Celery workers and SQLite."""
    with Portal(tmp_path_factory.mktemp("portal")) as running:
        yield running
        assert "Traceback" not in running.output()


@pytest.fixture
def site(portal):
    """A new project in the running portal, with its owner's API client."""
    with portal.new_project() as client:
        yield client
