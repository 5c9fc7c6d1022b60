"""The store, whichever it is."""

import random
import time

import pytest
from django.db import transaction

from apps.files import discarding
from apps.files.bucket import PART_BYTES
from apps.files.errors import GapError
from apps.files.models import Hold
from apps.files.places import PROJECTS

FILE = PROJECTS / "1" / "file"


@pytest.mark.parametrize(
    "sizes", [[5], [PART_BYTES, PART_BYTES], [7, PART_BYTES, PART_BYTES - 7, 3, 1000]]
)
def test_a_file_grows_by_chunks_of_any_size_each_of_which_may_come_twice(sizes):
    content, offset = random.Random(0).randbytes(sum(sizes)), 0
    for size in sizes:
        for _ in range(2):
            FILE.append(offset, content[offset : offset + size])
        offset += size
    FILE.seal()
    FILE.append(offset - size, content[-size:])  # the answer to the last was lost
    FILE.seal()
    assert b"".join(FILE.parts()) == content and FILE.read(2, 3) == content[2:5]
    assert list(PROJECTS.files()) == [FILE]


def test_a_file_never_gets_a_hole():
    FILE.write(b"ab")
    with pytest.raises(GapError):
        FILE.append(3, b"d")


def test_a_draft_is_stored_only_if_it_is_finished():
    with pytest.raises(KeyError), FILE.draft() as path:
        path.write_text("half")
        raise KeyError
    assert not FILE.exists()


@pytest.mark.django_db(transaction=True)
def test_only_what_a_committed_change_discarded_is_deleted_and_not_under_a_backup():
    neighbour = PROJECTS / "10" / "file"
    for each in (FILE, neighbour):
        each.write(b"kept")
    with transaction.atomic():
        discarding.discard(PROJECTS / "1")
        transaction.set_rollback(True)
    discarding.sweep()  # with a database that knows of no file at all
    assert FILE.exists()
    Hold.objects.create(until_ts=time.time() + 60)
    discarding.discard(PROJECTS / "1")
    assert FILE.exists()
    Hold.objects.update(until_ts=0)
    discarding.sweep()
    assert list(PROJECTS.files()) == [neighbour]
