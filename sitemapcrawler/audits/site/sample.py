"""``--sample``: choosing its URLs, and what they say of the rest."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from sitemapcrawler.records.tables import Listing, PartRow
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
    # Each further URL goes to the part with the most URLs for each one chosen.
    claims = ((-size / (n + 1), part) for part, size in sizes.items() for n in range(taken[part], size))
    for _, part in heapq.nsmallest(total - sum(taken.values()), claims):
        taken[part] += 1
    return taken


def choose(entries: Iterable[Listing], total: int, seed: object) -> set[str]:
    """A seed always gives the same, so an audit resumes its sample."""
    parts: dict[int, list[str]] = defaultdict(list)
    for entry in entries:
        parts[entry.file].append(entry.url)
    chosen: set[str] = set()
    for part, share in shares({part: len(urls) for part, urls in parts.items()}, total).items():
        chosen.update(heapq.nlargest(share, parts[part], key=lambda url: key_of((seed, url))))
    return chosen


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
