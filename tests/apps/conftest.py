import pytest
from django.core.cache import cache

from tests.apps.cast import Tenant


@pytest.fixture(autouse=True)
def _fresh(db, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    cache.clear()


@pytest.fixture
def acme():
    return Tenant("Acme")


@pytest.fixture
def rival():
    return Tenant("Rival")
