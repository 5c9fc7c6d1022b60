from contextlib import suppress

import shapely
from hypothesis import assume, given
from hypothesis import strategies as st

from ml.errors import BadInputError
from ml.excavation import zones
from ml.excavation.rules import PERSISTENCE, Rule
from ml.excavation.scene import Cue
from ml.excavation.zones import SENSITIVITIES, Zone

tenth = st.integers(0, 10).map(lambda n: n / 10)
corners = st.lists(st.tuples(tenth, tenth), min_size=3, max_size=6)
between = st.integers(0, 9).map(lambda n: n / 10 + 0.05)
chances = st.lists(st.sampled_from([0, 0.3, 0.6, 0.9, 1]), min_size=1, max_size=30)


def accepted(given):
    with suppress(BadInputError):
        return zones.checked(given)
    return None


def raised_s(zone, kind, chances, point=(0.5, 0.5)):
    rule = Rule(zone)
    for look, chance in enumerate(chances):
        if rule.weigh(look / 2, [Cue("a digger", kind, chance, point, (0, 0))]):
            return look / 2
    return float("inf")


@given(corners, st.integers(0, 5))
def test_an_outline_is_one_piece_wherever_and_whichever_way_it_is_begun(given, first):
    outline = accepted(given)
    other = accepted((given[first:] + given[:first])[::-1])
    assert bool(outline) == bool(other)
    if outline:
        polygon = shapely.Polygon(outline)
        assert polygon.is_valid and polygon.area > 0 and polygon.equals(shapely.Polygon(other))
        assert zones.parsed(" ".join(f"{x},{y}" for x, y in outline)) == outline


@given(tenth, tenth, st.tuples(between, between), st.sampled_from(list(PERSISTENCE)))
def test_work_raises_an_alert_in_a_zone_and_never_in_its_notch(left, top, point, kind):
    assume(0 < left < 1 and 0 < top < 1)
    zone = Zone(1, zones.checked([(0, 0), (1, 0), (1, top), (left, top), (left, 1), (0, 1)]))
    is_inside = point[0] < left or point[1] < top
    assert (raised_s(zone, kind, [1] * 10, point) < 5) == is_inside
    assert raised_s(zones.widened([zone])[0], kind, [1] * 10, point) < 5


@given(chances, st.sampled_from(list(PERSISTENCE)), st.sampled_from(SENSITIVITIES))
def test_stronger_evidence_never_raises_an_alert_later(chances, kind, sensitivity):
    zone, stronger = Zone(1, sensitivity=sensitivity), [min(x + 0.2, 1) for x in chances]
    at_s = raised_s(zone, kind, chances)
    assert raised_s(zone, kind, stronger) <= at_s
    assert at_s >= PERSISTENCE[kind][sensitivity][1]
