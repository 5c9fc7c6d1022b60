"""Steps against a method statement, with no model."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.errors import BadInputError
from ml.spans import Span
from ml.steps import methods
from ml.steps.methods import PLASTERING, Step
from ml.steps.verdicts import Blind, Evidence, departures, judge

ABC = methods.in_order("a, b, c")
PLASTER = {
    "p": "surface_preparation",
    "m": "mesh_covering",
    "s": "screeding",
    "c": "coat_application",
}


def marks(letters, names=None, each_s=600):
    """One after another, with as long a pause after each."""
    return [
        Span((names or {}).get(letter, letter), 2 * n * each_s, (2 * n + 1) * each_s)
        for n, letter in enumerate(letters)
    ]


def outcome(method, steps, **evidence):
    verdict = judge(method, Evidence(steps, **evidence))
    return verdict.outcome, *((each.kind, each.step) for each in verdict.findings)


@given(st.text("abc", max_size=8))
def test_only_the_right_order_passes(letters):
    is_right = letters == "".join(sorted(letters)) and set(letters) == set("abc")
    assert outcome(ABC, marks(letters))[0] == (
        "pass" if is_right else "fail" if letters else "inconclusive"
    )


@given(st.text("pmsc", max_size=7), st.booleans(), st.booleans())
def test_no_plastering_passes_without_each_required_step(letters, is_finished, is_blind):
    blind = [Blind("gap", 0, 10**6)] * is_blind
    if (
        outcome(PLASTERING, marks(letters, PLASTER), is_finished=is_finished, blind=blind)[0]
        == "pass"
    ):
        assert letters.index("p") < letters.index("m") < letters.index("s") < letters.rindex("c")


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        ("pmsc", ("pass",)),
        ("pcmcsc", ("pass",)),
        ("pcsc", ("fail", ("missing", "Mesh covering"))),
        ("pcmcs", ("fail", ("missing", "Coat application"))),  # a base coat is no top coat
        ("psmc", ("fail", ("out_of_order", "screeding"))),
        ("mpmsc", ("fail", ("out_of_order", "mesh_covering"))),
    ],
)
def test_plastering(letters, expected):
    assert outcome(PLASTERING, marks(letters, PLASTER)) == expected


@pytest.mark.parametrize(
    ("letters", "each_s", "expected"),
    [
        ("c", 600, ""),
        ("pc", 600, ""),
        ("pcmcsc", 600, ""),
        ("pc", 1900, "may take 30 min. Mesh covering has not been seen."),
        ("pcs", 600, "Mesh covering was not seen, and a later step has begun."),
        ("pmp", 600, "out of order."),
    ],
)
def test_work_under_way_departs_as_soon_as_no_allowed_order_fits(letters, each_s, expected):
    seen = Evidence(marks(letters, PLASTER, each_s), [Blind("nobody", 700, 800)], is_finished=False)
    said = [each.text[-len(expected) :] for each in departures(PLASTERING, seen)]
    assert said == [expected] * bool(expected)


def test_a_step_that_is_still_too_short_neither_passes_nor_alarms():
    method, seen = (Step("a", "a", least_s=900),), Evidence(marks("a"), is_finished=False)
    assert judge(method, seen).outcome == "inconclusive" and not departures(method, seen)


def test_a_step_is_missing_only_if_its_time_was_seen():
    assert outcome(ABC, marks("ac"), blind=[Blind("gap", 700, 800)]) == (
        "inconclusive",
        ("gap", "b"),
    )
    assert outcome(ABC, marks("ac"), blind=[Blind("gap", 100, 200)]) == ("fail", ("missing", "b"))
    assert outcome(ABC, marks("abc"), blind=[Blind("gap", 600, 1200)]) == ("pass",), "drying time"


@pytest.mark.parametrize(
    ("rule", "kind"),
    [
        ({"least_s": 1300}, "too_short"),
        ({"most_s": 1100}, "too_long"),
        ({"repeats": False}, "repeated"),
        ({"wait_s": 700}, "too_soon"),
        ({"is_hold_point": True}, "hold_point"),
    ],
)
def test_each_rule_of_a_step_can_fail_it(rule, kind):
    assert outcome((ABC[0], replace(ABC[1], **rule), ABC[2]), marks("abbc")) == (
        "fail",
        (kind, "b"),
    )


def test_a_hold_point_must_be_released_before_the_next_step():
    method = (ABC[0], replace(ABC[1], is_hold_point=True), ABC[2])
    assert [outcome(method, marks("abc"), released_s={1: s})[0] for s in (2000, 2500)] == [
        "pass",
        "fail",
    ]


def test_a_doubtful_span_neither_passes_nor_fails_it():
    a, b, c, late = marks("abca")
    for steps in ([a, replace(b, score=0.6), c], [a, b, c, replace(late, score=0.6)]):
        assert outcome(ABC, steps)[0] == "inconclusive"


@pytest.mark.parametrize(
    "steps", [(), (Step("a", "a", is_optional=True),), (Step("a", "a", least_s=9, most_s=1),)]
)
def test_a_method_that_could_not_be_met_or_failed_is_refused(steps):
    with pytest.raises(BadInputError):
        methods.checked(steps)


@given(st.permutations("abc"))
def test_steps_marked_on_one_moment_show_no_order(letters):
    verdict = outcome(ABC, [Span(letter, 0, 1) for letter in letters])
    assert verdict == ("inconclusive", ("overlap", "b"), ("overlap", "c"))


def test_marks_may_overlap_a_little():
    a, b, c = marks("abc")
    assert outcome(ABC, [a, replace(b, start_s=a.end_s - 1), c]) == ("pass",)
    assert outcome(ABC, [a, replace(b, start_s=a.end_s - 30), c])[0] == "inconclusive"


@pytest.mark.parametrize(("letters", "expected"), [("ab", "inconclusive"), ("abc", "fail")])
def test_a_release_before_the_step_was_finished_does_not_count(letters, expected):
    method = (ABC[0], replace(ABC[1], is_hold_point=True), replace(ABC[2], is_optional=True))
    assert outcome(method, marks(letters), released_s={1: 1500}) == (expected, ("hold_point", "b"))


@pytest.mark.parametrize(
    ("starts_s", "wait_s", "expected"),
    [
        ((0, 700, 9000), 3600, [2, 1]),
        ((0, 700, 9000), None, [2, 1]),
        ((0, 1500), 3600, [2, 0]),
        ((0, 610), None, [2, 0]),
    ],
)
def test_two_coats_in_a_row_are_told_apart_by_the_pause(starts_s, wait_s, expected):
    method = (Step("First", "coat"), Step("Second", "coat", wait_s=wait_s))
    verdict = judge(method, Evidence([Span("coat", s, s + 600) for s in starts_s]))
    assert list(map(len, verdict.placed)) == expected
    assert (verdict.outcome == "pass") == all(expected)
