"""``--sample``: choosing its URLs, and what they say of the rest."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from sitemapcrawler.records.tables import PartRow
from sitemapcrawler.text import counted, key_of

# A part that is small beside the others still gets enough to show that it is broken.
_EVEN_SHARE = 0.5
_Z_95 = 1.96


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


def choose(entries: Iterable[tuple[int, str]], wanted: Mapping[int, int], seed: object) -> set[str]:
    """From pairs of a part and a URL. A seed always gives the same, so an audit resumes its sample."""
    chosen: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for part, url in entries:
        heapq.heappush(chosen[part], (key_of((seed, url)), url))
        if len(chosen[part]) > wanted[part]:
            heapq.heappop(chosen[part])
    return {url for part in chosen.values() for _, url in part}


def estimate(part: PartRow) -> str:
    """What a sample says of a part, in words."""
    share, checked = part.fault_share, part.checked
    if share is None:
        return f"{part.part}: none of its {counted(part.urls, 'URL')} was checked."
    found = f"{part.part}: {round(share * checked):,} of {checked:,} checked have a fault"
    if checked == part.urls:
        return f"{found}, or {share:.0%} of its URLs."
    low, high = _wilson_interval(share, checked)
    return f"{found}, so about {share:.0%} of its {part.urls:,} URLs ({low:.0%} to {high:.0%})."


def _wilson_interval(share: float, size: int) -> tuple[float, float]:
    """Where the true share lies with 95% confidence. Unlike the usual formula, it holds near 0 and 1."""
    weight = _Z_95**2 / size
    centre = (share + weight / 2) / (1 + weight)
    spread = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return max(centre - spread, 0), min(centre + spread, 1)
