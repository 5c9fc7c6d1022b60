import pytest

from tests import rooms
from tests.apps.cast import MONDAY_9AM


@pytest.fixture
def scanned(acme):
    def scanned(content, name="scan.zip", **fields):
        recording = acme.upload(content, name, MONDAY_9AM, to="scan-uploads", **fields)
        return acme.get(f"scans/{recording['id']}/")

    return scanned


@pytest.fixture
def cloud(scanned):
    """In survey coordinates."""
    return scanned(rooms.ply(rooms.corner(20_000, (5_412_345, 6_123_456, 80))), "corner.ply")
