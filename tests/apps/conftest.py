import pytest
import time_machine
from django.core.cache import cache

from apps.files.places import PROJECTS, store
from tests.apps.cast import MONDAY_9AM, Tenant, ts


@pytest.fixture(autouse=True)
def _fresh(db, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    cache.clear()
    if settings.S3_URL:
        store().erase(PROJECTS.key)


@pytest.fixture
def acme():
    return Tenant("Acme")


@pytest.fixture
def rival():
    return Tenant("Rival")


@pytest.fixture
def clock():
    """It stands at 11:00 on a working Monday, until the test moves it."""
    with time_machine.travel(ts(MONDAY_9AM) + 7200, tick=False) as traveller:
        yield traveller
