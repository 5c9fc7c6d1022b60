"""Many walls: importing, assigning, signing together, and the method editor."""

import csv
import time

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests import walls
from tests.apps.cast import work

TABLE = "element,area,method\nWall 1,Level 1,Plastering\nWall 1,Level 2,\nMur é 2,,plastering\n"
READ = [("Wall 1", "Level 1"), ("Wall 1", "Level 2"), ("Mur é 2", "Whole site")]


@pytest.fixture
def imported(acme):
    method = acme.post("methods/", **walls.PLASTER)["id"]

    def imported(content):
        return acme.owner.post(
            f"{acme.api}elements/csv/?method={method}", content, "text/csv"
        ).json()

    return imported


@pytest.fixture
def register(download):
    return lambda **query: list(
        csv.DictReader(download("inspections/csv/", **query).decode("utf-8-sig").splitlines())
    )


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode(),
        TABLE.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace(",", "\t").encode("utf-16"),
        ("Walls of block A\n\n" + TABLE.replace("element,area", " Wall , AREA") + ",,\n").encode(),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_elements_and_only_once(
    imported, register, content
):
    assert imported(content) == {"added": 3, "changed": 0, "unchanged": 0}
    assert imported(TABLE.upper().encode())["unchanged"] == 3
    assert [(row["element"], row["area"], row["state"]) for row in register()] == [
        (*each, "Not started") for each in READ
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TABLE + "Wall 3,Roof,Tiling\n", "line 5: there is no method “Tiling”"),
        (TABLE + "wall 1,level 1,\n", "also on line 2"),
        (TABLE + ",Roof,\n", "line 5: names need"),
        ("a,b\n1,2\n", "column named element"),
        ("PK\x03\x04", "Save it as CSV"),
        ("element\n" + "x\n" * 2001, "2000 rows"),
    ],
)
def test_a_faulty_table_names_the_line_and_imports_nothing(acme, imported, content, cause):
    assert cause in imported(content.encode())["detail"]
    assert acme.get("elements/") == acme.get("areas/") == []


@pytest.mark.parametrize(
    ("name", "encoding"), [("二层东墙", "gbk"), ("الجدار", "cp1256"), ("Küche Süd", "cp1252")]
)
def test_an_old_encoding_is_read_rightly_or_refused(acme, imported, name, encoding):
    answer = imported(f"element,area\n{name},L1\n".encode(encoding))
    names = [each["name"] for each in acme.get("elements/")]
    assert names == [name] or (not names and "CSV UTF-8" in answer["detail"])


def test_a_signed_walls_file_does_not_go_to_its_namesake(acme, imported, as_wall):
    imported(b"element,area\nWall 1,L1\nWall 1,L2\n")
    signed, other = map(as_wall, acme.get("inspections/"))
    signed.fail(reason="Not done")
    signed.sign()
    upload = acme.post("footage-uploads/", name="L1 wall 1.jpg", size=1)
    recording = acme.send(upload, 0, b"x", to="footage-uploads").json()["recording"]
    acme.owner.post(f"{acme.pages}footage/", {"ids": recording})
    assert not other.get()["uses"] and "is signed" in acme.owner.get(f"{acme.pages}footage/").text


def test_two_hundred_walls_are_listed_in_few_queries_and_decided_ones_are_signed_together(
    acme, imported, as_wall, register, download
):
    imported(("element,area\n" + "".join(f"Wall {n},Level {n % 5}\n" for n in range(200))).encode())
    some = [as_wall(each) for each in acme.get("inspections/")[:3]]
    for wall in some[:2]:
        wall.witness("pmsc")
        wall.do("decide", decision="pass")
    manager, ids = acme.person("manager"), {"ids": [wall.id for wall in some]}
    assert manager.post(f"{acme.pages}inspections/sign/", ids).status_code == 403
    some[0].by.post(f"{acme.pages}inspections/sign/", ids | {"value": time.time()})
    work()
    with CaptureQueriesContext(connection) as queries:
        page = some[0].by.get(f"{acme.pages}inspections/").text
        rows = register()
    assert len(queries) < 40 and "2 signed. Wall 2 cannot be signed: it has no decision" in page
    assert [row["report"] for row in rows] == ["INS-0001", "INS-0002", *[""] * 198]
    assert len(register(state="not_started")) == 198
    names = download("inspections/zip/", q="wall 1").namelist()
    assert [name for name in names if "reports/" in name] == ["reports/INS-0002-rev1.pdf"]


def test_uploads_are_assigned_by_their_names_or_to_the_ticked_walls(acme, imported):
    imported(b"element,area\nWall 1,L1\nWall 1,L2\nWall 12,L1\nWall 12 north,L1\n7,L1\n")
    ids = []
    for name in ("l2_wall-01.jpg", "WALL12 wall 12 North.jpg", "wall 1 day 7.jpg"):
        upload = acme.post("footage-uploads/", name=name, size=1)
        ids.append(acme.send(upload, 0, b"x", to="footage-uploads").json()["recording"])

    def assigned(**ticked):
        acme.owner.post(f"{acme.pages}footage/", ticked)
        return [
            [ids.index(use["recording"]) for use in each["uses"]]
            for each in acme.get("inspections/")
        ]

    assert assigned(ids=ids) == [[]] * 5, "the last could be either Wall 1"
    assert assigned(ids=ids[:2]) == [[], [0], [1], [1], []]
    first, *_, last = (each["id"] for each in acme.get("inspections/"))
    assert assigned(ids=ids[2:], walls=[first, last]) == [[2], [0], [1], [1], [2]]


def test_the_editor_reads_durations_refuses_a_stale_edit_and_keeps_limits_exact(acme):
    def save(path, wait, **fields):
        rows = {"steps-TOTAL_FORMS": 3, "steps-INITIAL_FORMS": 0, "steps-0-name": "Prime"}
        rows |= {"steps-1-repeats": "on", "steps-2-name": "Paint", "steps-2-wait_s": wait}
        return acme.owner.post(
            f"{acme.pages}methods/{path}/", rows | {"name": "Paint"} | fields
        ).text

    assert "with its unit" in save("new", "90") and "with its unit" in save("new", "1,500 s")
    save("new", "1,5 Hours 20s")
    (method,) = acme.get("methods/")
    assert [step["wait_s"] for step in method["steps"]] == [None, 5420]
    assert "1 h 30 min 20 s" in acme.owner.get(f"{acme.pages}methods/{method['id']}/edit/").text
    save(f"{method['id']}/edit", "2 d", based_on=1)
    assert "saved version 2 meanwhile" in save(f"{method['id']}/edit", "3 d", based_on=1)
    assert "one name" in save(f"{method['id']}/edit", "", **{"steps-1-name": "paint"})
