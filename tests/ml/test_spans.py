import pytest
import sed_eval
from hypothesis import given
from hypothesis import strategies as st

from ml import spans
from ml.metrics import COLLAR_S, COLLAR_SHARE, Tally
from ml.spans import Span

LABELS = ["a", "b", "c"]
interval = st.tuples(st.integers(0, 60), st.integers(1, 25)).map(lambda p: (p[0], p[0] + p[1]))
intervals = st.lists(interval, max_size=8)
span = st.builds(lambda x, i: Span(x, i[0] * 0.08, i[1] * 0.08), st.sampled_from(LABELS), interval)
files = st.lists(
    st.tuples(st.lists(span, min_size=1, max_size=6), st.lists(span, max_size=6)),
    min_size=1,
    max_size=3,
)


def points(found):
    return {at for start, end in found for at in range(start, end)}


@given(intervals, intervals)
def test_interval_arithmetic_is_set_arithmetic(a, b):
    assert points(spans.union(a)) == points(a)
    assert points(spans.subtract(a, b)) == points(a) - points(b)
    assert points(spans.intersect(a, b)) == points(a) & points(b)
    assert spans.length(a) == len(points(a))


@given(st.lists(span, max_size=10))
def test_merging_leaves_no_overlap_and_loses_no_time(some):
    merged = spans.merge(some)
    assert spans.merge(merged + some) == merged
    assert not any(a.overlaps(b) for n, a in enumerate(merged) for b in merged[:n])


@given(files)
def test_segment_and_event_figures_are_those_of_sed_eval(pairs):
    segments, events = Tally(), Tally()
    theirs = {
        "segments": sed_eval.sound_event.SegmentBasedMetrics(LABELS, time_resolution=1.0),
        "events": sed_eval.sound_event.EventBasedMetrics(
            LABELS, t_collar=COLLAR_S, percentage_of_length=COLLAR_SHARE
        ),
    }
    for truth, found in pairs:
        segments.add_segments(truth, found)
        events.add_events(truth, found)
        for metric in theirs.values():
            metric.evaluate(
                *(
                    [
                        {"event_label": s.label, "event_onset": s.start_s, "event_offset": s.end_s}
                        for s in each
                    ]
                    for each in (truth, found)
                )
            )
    for ours, metric in zip((segments, events), theirs.values(), strict=True):
        if ours.found:  # with nothing found, sed_eval gives NaN where we give 0
            assert ours.f1() == pytest.approx(metric.overall_f_measure()["f_measure"])
        for label in set(ours.true) & set(ours.found):
            assert ours.f1(label) == pytest.approx(metric.class_wise_f_measure(label)["f_measure"])
