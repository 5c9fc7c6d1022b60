from datetime import UTC, datetime

import pytest
import time_machine
from django.core.cache import cache

from apps.files.places import PROJECTS, store
from ml.engines.open_vino import Engine
from tests.apps.cast import MONDAY_9AM, Tenant, ts

_ANSWERS = {}


def _real_now():
    """The store refuses a request that is signed at another time than its own."""
    hatch = time_machine.escape_hatch
    return (hatch.datetime.datetime if hatch.is_travelling() else datetime).now(UTC)


@pytest.fixture(autouse=True)
def _fresh(db, settings, tmp_path, monkeypatch):
    settings.MEDIA_ROOT = tmp_path / "files"
    cache.clear()
    if settings.S3_URL:
        monkeypatch.setattr("botocore.auth.get_current_datetime", _real_now)
        store().erase(PROJECTS.key)


@pytest.fixture(autouse=True)
def _each_input_once(monkeypatch):
    """The same few recordings go through the real models again and again."""

    def remembering(engine, inputs):
        key = engine, *((x.shape, hash(x.tobytes())) for x in inputs)
        if key not in _ANSWERS:
            _ANSWERS[key] = infer(engine, inputs)
        return [each.copy() for each in _ANSWERS[key]]

    infer = Engine.__call__
    monkeypatch.setattr(Engine, "__call__", remembering)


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
