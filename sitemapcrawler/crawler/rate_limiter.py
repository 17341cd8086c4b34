"""Sending requests no faster than the site's limits and its current response times allow."""

import asyncio
from contextlib import suppress
from statistics import median
from time import monotonic

_FIRST_LIMIT = 2
_WINDOW = 8
_SLOWDOWN_FACTOR = 2
_SLOWDOWN_SECONDS = 0.1
_RAISE_AFTER_REFUSAL = 50
_MAX_RAISE_AFTER = 5_000
_MAX_GAP_SECONDS = 1.0
_LOOK_AGAIN_SECONDS = 0.2


class Pace:
    def __init__(self, most: int) -> None:
        self.limit = min(_FIRST_LIMIT, most)
        """Requests at once."""
        self.gap = 0.0
        """Seconds between requests, for a server that refuses even one at a time."""
        self._most = self._ceiling = most
        self._raise_after = _WINDOW
        """How many responses without a refusal it takes to raise the ceiling by one."""
        self._responses_since_change = 0
        self._latencies: list[float] = []
        self._usual_latency: float | None = None

    def answered(self, latency: float) -> None:
        self.gap = self.gap * 0.97 if self.gap > 0.001 else 0
        self._latencies.append(latency)
        if len(self._latencies) >= _WINDOW:
            self._weigh_latency(self._latencies)
            self._latencies.clear()
        self._responses_since_change += 1
        if self._responses_since_change >= self._raise_after:
            self._ceiling = min(self._ceiling + 1, self._most)
            self._responses_since_change = 0
            self._raise_after = max(self._raise_after // 2, _WINDOW)
        if self._usual_latency is None or not self._is_slow(latency, self._usual_latency):
            self.limit = min(self.limit + 1, self._ceiling)

    def refused(self, at_once: int, is_rate_limit: bool) -> None:
        """A 429 or a 503, for a request that went out as one of ``at_once``."""
        if is_rate_limit and self.limit == 1:
            self.gap = min(self.gap * 1.5 + 0.02, _MAX_GAP_SECONDS)
        if 1 < at_once <= self._ceiling:
            self._ceiling = at_once - 1
            self._raise_after = min(max(self._raise_after * 4, _RAISE_AFTER_REFUSAL), _MAX_RAISE_AFTER)
        self.limit = max(min(self.limit, at_once // 2), 1)
        self._responses_since_change = 0

    def _weigh_latency(self, window: list[float]) -> None:
        latency, usual = median(window), self._usual_latency
        if usual is None:
            # The limit rose all through this window; its quickest two may be redirects.
            self._usual_latency = sorted(window)[2]
        elif latency < usual:
            self._usual_latency = latency
        elif self._is_slow(latency, usual):
            # Pages that are slow even one or two at a time are slow by nature, and not because of the crawl.
            if self.limit <= _FIRST_LIMIT:
                self._usual_latency = latency
            self.limit = self._ceiling = max(self.limit * 3 // 4, 1)
            self._responses_since_change = 0
            self._raise_after = min(self._raise_after, 4 * _WINDOW)

    @staticmethod
    def _is_slow(latency: float, usual: float) -> bool:
        return latency > max(usual * _SLOWDOWN_FACTOR, usual + _SLOWDOWN_SECONDS)


async def wait_for(event: asyncio.Event, seconds: float | None) -> None:
    """Until it is set anew, or the time is up."""
    event.clear()
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


class WithdrawnError(Exception):
    """This worker has no share of the site now, so the request's URL goes back to the queue."""


class RateLimiter:
    def __init__(self, concurrency: int, delay: float) -> None:
        self.pace = Pace(concurrency)
        self.delay = delay
        self.busy = 0
        self.slots = 0
        self._last_sent = self._paused_until = float("-inf")
        self._queue = asyncio.Lock()
        self._has_changed = asyncio.Event()

    def allot(self, slots: int) -> None:
        if slots and not self.slots:
            # Another worker may have sent a request just now.
            self._last_sent = monotonic()
        self.slots = slots
        self._has_changed.set()

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    @property
    def pause_left(self) -> float:
        return max(self._paused_until - monotonic(), 0)

    async def acquire(self, not_before: float) -> int:
        """Wait for a turn. Gives the number of requests that are out, this one included."""
        while self.slots and monotonic() < not_before:
            await asyncio.sleep(min(not_before - monotonic(), _LOOK_AGAIN_SECONDS))
        async with self._queue:
            while self.slots:
                wait = max(self._paused_until, self._last_sent + max(self.delay, self.pace.gap)) - monotonic()
                if self.busy >= min(self.slots, self.pace.limit):
                    await wait_for(self._has_changed, None)
                elif wait > 0:
                    await wait_for(self._has_changed, wait)
                else:
                    self.busy += 1
                    self._last_sent = monotonic()
                    return self.busy
        raise WithdrawnError

    def release(self) -> None:
        self.busy -= 1
        self._has_changed.set()
