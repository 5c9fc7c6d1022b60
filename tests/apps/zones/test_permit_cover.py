from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from apps.permits import cover
from apps.permits.models import Permit, Work
from tests.apps.cast import MONDAY_9AM, ts

ZERO_TS = ts(MONDAY_9AM)
ALLOWED = {"digging": ("machine", "both"), "crouching": ("hand", "both")}
hour = st.integers(0, 12)
hours = st.tuples(hour, st.integers(1, 8)).map(lambda its: range(its[0], sum(its)))
permits = st.lists(st.tuples(hours, st.sampled_from(Permit.Method), st.none() | hour), max_size=4)


def at(hour):
    return None if hour is None else ZERO_TS + 3600 * hour


def each_hour(intervals):
    return sorted(h for a, b in intervals for h in range(24) if a <= at(h) < b)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(permits, hours, st.sampled_from(list(ALLOWED)))
def test_each_hour_of_work_is_logged_once_or_else_is_a_breach(acme, given, work, kind):
    covered = {
        hour
        for its, method, revoked in given
        for hour in its
        if method in ALLOWED[kind] and (revoked is None or hour < revoked)
    }
    with acme.inside():
        Permit.objects.all().delete()
        own = [
            Permit.objects.create(
                project=acme.project,
                method=method,
                start_ts=at(its.start),
                end_ts=at(its.stop),
                revoked_ts=at(revoked),
            )
            for its, method, revoked in given
        ]
        for _ in range(2):  # a job may be run again
            rest = cover.log(own, None, kind, "Trench", (at(work.start), at(work.stop)))
        logged = Work.objects.values_list("start_ts", "end_ts")
        assert each_hour(logged) == sorted(covered & set(work))
    assert each_hour(rest) == sorted(set(work) - covered)
    for hour in work:
        assert ("camera has moved" in cover.breach(own, [], kind, at(hour))) == (hour in covered)
