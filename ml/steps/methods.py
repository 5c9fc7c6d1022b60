"""A method statement: the steps that a piece of work must have, in their order."""

from dataclasses import dataclass

from ml import tables
from ml.datasets import BACKGROUND
from ml.errors import BadInputError

MAX_STEPS = 40
UNKNOWN = "unknown"  # movement unlike anything that a model was taught


@dataclass(frozen=True)
class Step:
    """Several steps can be one `activity`: a base coat and a top coat look the same."""

    name: str
    activity: str
    is_optional: bool = False
    repeats: bool = True  # whether it may be done again before the next
    least_s: float | None = None  # of work at it, in all
    most_s: float | None = None
    wait_s: float | None = None  # at least this long after the step before it
    is_hold_point: bool = False  # nothing may follow it until an inspector has released it


Method = tuple[Step, ...]

PLASTERING: Method = (
    Step("Surface preparation", "surface_preparation"),
    Step("Base coat under the mesh", "coat_application", is_optional=True, most_s=1800),
    Step("Mesh covering", "mesh_covering"),
    Step("Base coat over the mesh", "coat_application", is_optional=True, most_s=1800),
    Step("Screeding", "screeding"),
    Step("Coat application", "coat_application"),
)


def checked(steps: Method) -> Method:
    if not 0 < len(steps) <= MAX_STEPS:
        raise BadInputError(f"A method has from 1 to {MAX_STEPS} steps.")
    if all(step.is_optional for step in steps):
        raise BadInputError("At least one step must be required, or anything would pass.")
    if len({step.name.casefold() for step in steps}) < len(steps):
        raise BadInputError("Two steps have one name. Tell them apart, as in “Second coat”.")
    for step in steps:
        if step.activity in ("", BACKGROUND, UNKNOWN):
            raise BadInputError(f"“{step.name}” cannot be a step. Give it another name.")
        if step.least_s and step.most_s and step.least_s > step.most_s:
            raise BadInputError(f"“{step.name}” has a least duration above its greatest.")
    return steps


def in_order(listed: str) -> Method:
    """`a,b,c`: each is required, and may repeat before the next."""
    names = [tables.name(name) for name in listed.split(",") if name.strip()]
    return checked(
        tuple(
            Step(f"{name}_{again + 1}" if (again := names[:place].count(name)) else name, name)
            for place, name in enumerate(names)
        )
    )
