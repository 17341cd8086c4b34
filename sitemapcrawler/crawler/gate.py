"""Letting requests out no faster than the site's limits and its present health allow."""

import asyncio
from contextlib import suppress
from time import monotonic

from scrapy.exceptions import IgnoreRequest

from sitemapcrawler.policy.pace import Pace

_LOOK_AGAIN_SECONDS = 0.2


class WithdrawnError(IgnoreRequest):
    """This worker has no share of the site now, so the request's URL goes back to the queue."""


class Gate:
    def __init__(self, concurrency: int, delay: float) -> None:
        self.pace = Pace(concurrency)
        self.delay = delay
        self.busy = 0
        self.slots = 0
        self._last_sent = self._paused_until = float("-inf")
        self._line = asyncio.Lock()
        self._changed = asyncio.Event()

    def allot(self, slots: int) -> None:
        if slots and not self.slots:
            # Another worker may have sent a request just now.
            self._last_sent = monotonic()
        self.slots = slots
        self._changed.set()

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    @property
    def pause_left(self) -> float:
        return max(self._paused_until - monotonic(), 0)

    async def enter(self, not_before: float) -> int:
        """Wait for a turn. Gives the number of requests that are out, this one included."""
        while self.slots and (wait := not_before - monotonic()) > 0:
            await asyncio.sleep(min(wait, _LOOK_AGAIN_SECONDS))
        async with self._line:
            while self.slots:
                wait = max(self._paused_until, self._last_sent + max(self.delay, self.pace.gap)) - monotonic()
                if wait <= 0 and self.busy < min(self.slots, self.pace.limit):
                    self.busy += 1
                    self._last_sent = monotonic()
                    return self.busy
                await wait_for(self._changed, wait if wait > 0 else None)
        raise WithdrawnError

    def leave(self) -> None:
        self.busy -= 1
        self._changed.set()


async def wait_for(event: asyncio.Event, seconds: float | None) -> None:
    """Until the event is next set, or for so long."""
    event.clear()
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
