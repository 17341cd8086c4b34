"""A generated site of any size, served by a process of its own that costs little."""

import asyncio
import json
import multiprocessing
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.request import urlopen

import uvloop

from tests.support.crawls import wait_until
from tests.support.servers import free_port, is_listening

LINKS = 50
_CHILDREN = 10
_WORDS = ["tide", "harbour", "keel", "rope", "sail", "anchor", "buoy", "mast", "wind", "shoal", "oar", "deck"]


@dataclass
class Generated:
    pages: int
    latency: float = 0
    connections: int | None = None
    """Above this many at once it answers 429, and it slows down on the way there."""
    data_latency: float = 0
    """If set, a script on each page asks for data that takes so long."""
    footer: str = ""
    busy: int = 0
    requests: int = 0
    refused: int = 0

    def page(self, number: int) -> bytes:
        """Ten links lead down a tree that holds every page, and forty anywhere in the site."""
        chance = random.Random(number)
        children = range(_CHILDREN * number + 1, min(_CHILDREN * (number + 1) + 1, self.pages))
        links = [*children, *chance.choices(range(1, self.pages), k=LINKS - len(children))]
        anchors = "".join(f'<li><a href="/articles/{link}">Article {link}</a>' for link in links)
        text = " ".join(chance.choices(_WORDS, k=60))
        head = f"<!doctype html><title>Article {number}</title>"
        if self.data_latency:
            head += "<script>fetch('/data')</script>"
        return f"{head}<main><p>{text}</p>{self.footer}</main><nav><ul>{anchors}</ul></nav>".encode()

    async def answer(self, path: str) -> tuple[int, bytes]:
        if path == "/counts":
            return 200, json.dumps([self.requests, self.refused]).encode()
        if path == "/rebuild":
            self.footer = "<div>Share this article</div>"
            return 200, b""
        if path == "/data":
            await asyncio.sleep(self.data_latency)
            return 200, b""
        if path != "/" and not path.removeprefix("/articles/").isdigit():
            return 404, b""
        self.requests += 1
        if self.connections and self.busy >= self.connections:
            self.refused += 1
            return 429, b""
        if self.latency:
            self.busy += 1
            await asyncio.sleep(self.latency * (self.busy if self.connections else 1))
            self.busy -= 1
        return 200, self.page(int(path.rpartition("/")[2] or 0))

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                status, body = await self.answer((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
                head = (
                    f"HTTP/1.1 {status} X\r\nContent-Type: text/html; charset=utf-8\r\n"
                    f'ETag: "5f3a-{len(body)}"\r\n'
                    f"Last-Modified: Mon, 05 Jan 2026 09:00:00 GMT\r\nContent-Length: {len(body)}\r\n\r\n"
                )
                writer.write(head.encode() + body)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    def serve(self, port: int) -> None:
        async def forever() -> None:
            await (await asyncio.start_server(self.converse, "127.0.0.1", port, backlog=1024)).serve_forever()

        uvloop.run(forever())


@contextmanager
def served(site: Generated) -> Iterator[str]:
    port = free_port()
    process = multiprocessing.Process(target=site.serve, args=(port,), daemon=True)
    process.start()
    try:
        wait_until(lambda: is_listening(port))
        yield f"http://127.0.0.1:{port}/"
    finally:
        process.kill()
        process.join()


def rebuild(url: str) -> None:
    """From now on, every page has one more line."""
    urlopen(f"{url}rebuild").close()


def counts(url: str) -> list[int]:
    """The pages asked for, and those refused."""
    with urlopen(f"{url}counts") as answer:
        return json.load(answer)
