"""The one walk over the graph."""

from collections.abc import Callable, Iterable, Iterator

Arrival = tuple[str, str]  # a page, and the one from which it was reached


def breadth_first(
    start: str, onward: Callable[[str], Iterable[str]], width: int | None = None
) -> Iterator[list[Arrival]]:
    """For each distance in turn, every way in which a new page is reached. It goes on from at most `width` of them."""
    seen, frontier = {start}, [start]
    while arrivals := [(other, page) for page in frontier[:width] for other in onward(page) if other not in seen]:
        yield arrivals
        frontier = list(dict.fromkeys(other for other, _ in arrivals))
        seen.update(frontier)
