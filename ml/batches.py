"""Batches of examples, whose size is halved whenever memory runs out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ml.errors import BadInputError


@dataclass
class Halving:
    size: int
    errors: tuple[type[Exception], ...] = (MemoryError,)

    def gathered[Item](self, items: Iterable[Item]) -> Iterator[list[Item]]:
        """So many at a time. What came before the damage in a file is still given."""
        some: list[Item] = []
        try:
            for item in items:
                some.append(item)
                if len(some) >= self.size:
                    yield some
                    some = []
        except BadInputError:
            yield from filter(None, [some])
            raise
        yield from filter(None, [some])

    def run[Result](self, count: int, work: Callable[[list[slice]], Result]) -> Result:
        """`work` is given the parts into which to cut `count` examples, and may be begun again."""
        while True:
            size = min(self.size, count)
            try:
                return work([slice(at, min(at + size, count)) for at in range(0, count, size)])
            except self.errors:
                if size == 1:
                    raise
                self.size = size // 2
