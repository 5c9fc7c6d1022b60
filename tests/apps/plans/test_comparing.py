"""A task is planned from 09:00 to 14:00, so an hour's grace. Times are hours after 09:00."""

import pytest

from apps.recordings.models import Coverage, Recording, Span
from tests.apps.cast import MONDAY_9AM, ts

ZERO = ts(MONDAY_9AM)


def window(first, last):
    return {"start": ZERO + 3600 * first, "end": ZERO + 3600 * last}


def heard(tenant, covered, work, area=None, label="drilling"):
    its = {"project": tenant.project}
    its["recording"] = Recording.objects.create(
        **its,
        area_id=area,
        start_ts=ZERO + 3600 * min(covered or work or [(0, 0)])[0],
        duration_s=86400,
    )
    for model, parts, more in ((Coverage, covered, {}), (Span, work, {"label": label})):
        for first, last in parts:
            model.objects.create(
                **its, **more, start_ts=ZERO + 3600 * first, end_ts=ZERO + 3600 * last
            )


def compared(tenant):
    return tenant.get("plan/", **window(-9, 15))


@pytest.mark.parametrize(
    ("covered", "work", "state"),
    [
        ([(0, 9)], [(0.5, 4)], "as_planned"),
        ([(0, 9)], [(2, 4)], "late"),
        ([(0, 9)], [(0, 4), (4.9, 6)], "over"),
        ([(0, 9)], [(2, 6)], "late_and_over"),
        ([(0, 9)], [(0, 4), (7, 8)], "as_planned"),  # that is other work
        ([(0, 9)], [], "absent"),
        ([], [], "unobserved"),
        ([(0, 1)], [], "unobserved"),
        ([(2.5, 9)], [], "unobserved"),
        ([(5, 9)], [(5.5, 6)], "unobserved"),  # nothing ties that work to it
        ([(1, 9)], [(2, 4)], "partly_observed"),
        ([(2, 9)], [(2, 4)], "partly_observed"),  # it may have begun on time
        ([(0, 5)], [(0, 5)], "partly_observed"),  # it may have gone on
    ],
)
def test_a_task_is_judged_only_on_time_that_was_observed(acme, covered, work, state):
    acme.post("tasks/", name="Drill", activities=["drilling"], **window(0, 5))
    heard(acme, covered, work)
    assert [each["state"] for each in compared(acme)["tasks"]] == [state]


def test_other_areas_other_tasks_and_what_cannot_be_heard_prove_nothing(acme):
    yard, roof = (acme.post("areas/", name=name)["id"] for name in ("Yard", "Roof"))
    for area, label, hours in [
        (yard, "drilling", (0, 5)),
        (yard, "drilling", (5, 7)),
        (roof, "drilling", (0, 5)),
        (yard, "nail_gun", (0, 5)),
        (yard, "digging", (0, 5)),
    ]:
        acme.post("tasks/", name="A", area=area, activities=[label], **window(*hours))
    heard(acme, [(0, 9)], [(0, 6.5)], yard)
    heard(acme, [], [(1, 2)], yard, "welding")
    answer = compared(acme)
    assert [x["state"] for x in answer["tasks"]] == [
        "as_planned",
        *["unobserved"] * 3,
        "as_planned",
    ]
    assert [(x["area"], x["label"], x["work_s"]) for x in answer["unplanned"]] == [
        (yard, "welding", 3600)
    ]


def test_an_overrun_into_the_next_day_is_in_that_days_report(acme):
    acme.post("tasks/", name="Drill", activities=["drilling"], **window(-9, 15))
    heard(acme, [(-1, 9)], [(-1, 9)])
    heard(acme, [(23, 33)], [(23, 30)])
    sections = acme.get("daily-report/", day="2026-06-02")["sections"]
    (_, state, says) = next(x for x in sections if "plan" in x["title"])["rows"][0]["cells"]
    assert state == "Ran over" and "Went on 7 h" in says


def test_one_area_does_not_speak_for_the_site_nor_working_hours_for_an_evening(acme):
    yard, _ = (acme.post("areas/", name=name)["id"] for name in ("Yard", "Roof"))
    acme.post("tasks/", name="Anywhere", activities=["drilling"], **window(0, 5))
    acme.post("tasks/", name="Late", area=yard, activities=["drilling"], **window(8.5, 14))
    heard(acme, [(0, 9)], [], yard)
    assert [each["state"] for each in compared(acme)["tasks"]] == ["unobserved"] * 2


@pytest.mark.parametrize(("covered", "state"), [([(0, 2)], "to_come"), ([], "unobserved")])
def test_a_task_in_its_grace_is_to_come_only_if_that_was_observed(acme, clock, covered, state):
    acme.post("tasks/", name="Drill", activities=["drilling"], **window(1.5, 6.5))
    acme.post("tasks/", name="Plaster", **window(0, 5))
    heard(acme, covered, [])
    assert [each["state"] for each in compared(acme)["tasks"]] == [state]
    shown = acme.owner.get(acme.pages).context
    assert (shown["tasks"], shown["unjudged"]) == (2, 1 + (not covered))
    assert "No activity tied" in str(acme.get("daily-report/", day="2026-06-01"))
