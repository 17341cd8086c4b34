"""Choosing the URLs of ``--sample``."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping

from sitemapcrawler.store.listings import Listing
from sitemapcrawler.text import key_of

# A part that is small beside the others still gets enough to show that it is broken.
_EVEN_SHARE = 0.5


def shares(sizes: Mapping[int, int], total: int) -> dict[int, int]:
    """How many URLs each part gives. Half the sample is spread evenly, and the rest by size."""
    if total >= sum(sizes.values()):
        return dict(sizes)
    floor = max(int(total * _EVEN_SHARE / len(sizes)), total >= len(sizes))
    taken = {part: min(size, floor) for part, size in sizes.items()}
    # The next URL goes to the part with the most URLs for each one chosen.
    queue = [(-size / (taken[part] + 1), part) for part, size in sizes.items() if taken[part] < size]
    heapq.heapify(queue)
    for _ in range(total - sum(taken.values())):
        _, part = heapq.heappop(queue)
        taken[part] += 1
        if taken[part] < sizes[part]:
            heapq.heappush(queue, (-sizes[part] / (taken[part] + 1), part))
    return taken


def choose(entries: Iterable[Listing], wanted: Mapping[int, int], seed: object) -> list[str]:
    """A random choice that is the same for one seed, so that an interrupted audit resumes its sample."""
    chosen: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for entry in entries:
        heapq.heappush(chosen[entry.file], (key_of((seed, entry.url)), entry.url))
        if len(chosen[entry.file]) > wanted[entry.file]:
            heapq.heappop(chosen[entry.file])
    return [url for part in chosen.values() for _, url in part]
