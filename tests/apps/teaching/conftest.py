import pytest

from tests.apps.cast import Teacher


@pytest.fixture
def teacher(acme):
    return Teacher(acme)
