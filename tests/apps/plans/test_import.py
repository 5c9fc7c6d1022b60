import io
from datetime import date, datetime

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

CLEAN = """task,start,end,area,activities
Core holes,2026-06-01,2026-06-02,Yard,drilling
Rails,2026-06-15 09:30,2026-06-15 17:00,,"welding, grinding"
"""
PLAN = [
    ("Core holes", "2026-06-01T00:00", "2026-06-03T00:00", ["drilling"]),
    ("Rails", "2026-06-15T09:30", "2026-06-15T17:00", ["grinding", "welding"]),
]
AMBIGUOUS = "Task Name,Start,Finish\nWeld,01/06/2026,02/06/2026\n"


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    for row in (
        ["Programme"],
        [],
        ["Activity", "Start date", "Finish", "Location"],
        ["Core holes: drill", date(2026, 6, 1), date(2026, 6, 2), "Yard"],
        ["Weld and grind rails", *map(datetime.fromisoformat, PLAN[1][1:3])],
    ):
        (book["Plan"] if "Plan" in book else book.create_sheet("Plan")).append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def project_xml(*tasks):
    body = "".join(
        "<Task>" + "".join(f"<{k}>{v}</{k}>" for k, v in task.items()) + "</Task>" for task in tasks
    )
    return f'<Project xmlns="http://schemas.microsoft.com/project"><Tasks>{body}</Tasks></Project>'


def send(tenant, content, query=""):
    content = content if isinstance(content, bytes) else content.encode()
    return tenant.owner.post(f"{tenant.api}tasks/schedule/?{query}", content, "text/csv")


def plan(tenant):
    return [
        (t["name"], t["start"][:16], t["end"][:16], t["activities"]) for t in tenant.get("tasks/")
    ]


def spelt(first, second, third):
    days = zip(("2026-06-01", "2026-06-02", "2026-06-15"), (first, second, third), strict=True)
    text = CLEAN
    for old, new in days:
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "Week 23\n\n"
        + CLEAN.replace(",", ";").replace("task;", "TASK NAME;").replace("\n", "\r\n;;\r\n"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        spelt("01/06/2026", "2.6.26", "15/06/2026"),
        spelt("01. 06. 2026", "02 06 2026", "15. 06. 2026"),
        CLEAN.replace("09:30", "09:30 UTC+1") + "Handover,2026-06-16 09:00,2026-06-16 09:00",
        spelt("6/1/2026", "6/2/2026", "6/15/2026"),
        spelt("1 June 2026", "02-Jun-26", "Mon 15 Jun 2026"),
        spelt("46174", "46175", "2026/06/15"),
    ],
    ids=range(9),
)
def test_however_it_is_saved_it_is_the_same_plan(acme, content):
    assert send(acme, content).json() == {"added": 2, "changed": 0, "removed": 0}
    assert plan(acme) == PLAN and [area["name"] for area in acme.get("areas/")] == ["Yard"]


def test_a_workbook_gives_the_same_times_and_its_activities_are_guessed(acme):
    send(acme, workbook())
    assert [task[1:] for task in plan(acme)] == [task[1:] for task in PLAN]


def test_ms_project_gives_its_work_and_the_area_of_its_summary(acme):
    yard = acme.post("areas/", name="Yard")["id"]
    window = {"Start": "2026-06-01T08:00:00", "Finish": "2026-06-02T17:00:00"}
    send(
        acme,
        project_xml(
            {"Name": "Yard works", "Summary": 1, "OutlineLevel": 1, **window},
            {"Name": "Excavate the trench", "OutlineLevel": 2, **window},
            {"Name": "Handover", "Milestone": 1, "OutlineLevel": 2, **window},
            {"Name": "Paint", "OutlineLevel": 1, **window},
        ),
    )
    found = [(t["name"], t["area"], t["activities"]) for t in acme.get("tasks/")]
    assert found == [("Excavate the trench", yard, ["digging"]), ("Paint", None, [])]


def test_a_date_that_reads_both_ways_is_asked_about_unless_its_weekday_tells(acme):
    assert "01/06/2026" in send(acme, AMBIGUOUS).json()["detail"] and plan(acme) == []
    page = acme.pages + "plan/import/"
    asked = acme.owner.post(page, {"content": SimpleUploadedFile("a.csv", AMBIGUOUS.encode())})
    assert "1 June 2026" in asked.text and "January 6, 2026" in asked.text
    answer = {"rows": asked.context["rows"], "day_first": "false"}
    assert "6 Jan 2026" in acme.owner.post(page, answer).text and plan(acme) == []
    acme.owner.post(page, answer | {"confirm": ""})
    assert plan(acme)[0][1] == "2026-01-06T00:00"
    send(acme, AMBIGUOUS.replace(",01/", ",Mon 01/").replace(",02/", ",Tue 02/"))
    assert [task[1] for task in plan(acme)] == ["2026-06-01T00:00"]


def test_each_faulty_row_is_listed_and_nothing_is_imported(acme):
    faulty = "A,2026-06-03,2026-06-01\nB,June,2026-06-01\n,2026-06-01,2026-06-01\nC,2026-06-01,\n"
    said = send(acme, CLEAN + faulty).json()["detail"]
    assert [f"Line {line}:" in said for line in range(2, 8)] == [False] * 2 + [True] * 4
    assert plan(acme) == acme.get("areas/") == []


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"PK\x03\x04junk",
        b"<Project>",
        b"\xd0\xcf\x11\xe0",
        b"a,b\n1,2",
        b'<!DOCTYPE a [<!ENTITY b "c">]><a/>',
    ],
)
def test_what_is_no_schedule_is_refused(acme, content):
    assert send(acme, content).status_code == 400


def test_a_new_revision_moves_dates_and_keeps_ties_and_removes_only_if_asked(acme):
    send(acme, "task,start,end\nPiles,2026-06-01,2026-06-02\nOld,2026-06-01,2026-06-02")
    acme.patch(f"tasks/{acme.get('tasks/')[0]['id']}/", activities=["hammering"])
    later = "task,start,end\nPiles,2026-06-03,2026-06-04"
    assert send(acme, later).json() == {"added": 0, "changed": 1, "removed": 0}
    assert send(acme, later, "removes=true").json()["removed"] == 1
    assert plan(acme) == [("Piles", "2026-06-03T00:00", "2026-06-05T00:00", ["hammering"])]


def test_one_mistyped_date_does_not_turn_the_others_round(acme):
    rows = "A,06/01/2026,06/02/2026\nB,06/08/2026,06/09/2026\nC,06/09/2026,16/09/2026"
    assert "day_first" in send(acme, "task,start,end\n" + rows).json()


def test_namesakes_keep_their_own_ties(acme):
    first, second = (f"Fix,2026-06-0{day},2026-06-0{day},16 hrs\n" for day in (1, 2))
    send(acme, "Name,Start,Finish,Work\n" + first + second)
    acme.patch(f"tasks/{acme.get('tasks/')[1]['id']}/", activities=["hammering"])
    send(acme, "Name,Start,Finish,Work\n" + second, "removes=true")
    assert [task[3] for task in plan(acme)] == [["hammering"]]
