"""A small site whose answers a test sets, crawled in process."""

from datetime import UTC, datetime, timedelta

from tests.support.in_process import ORIGIN, crawl_in_process, response
from tests.support.publishing import children

FIRST_DAY = datetime(2026, 6, 15, 12, tzinfo=UTC)
DATE = "Mon, 06 Jan 2025 10:00:00 GMT"
LASTMOD = "2025-01-06T10:00:00Z"
SHOP = ["/shop/", "/shop/1", "/shop/2", "/shop/3"]
NEWS = [f"/news/{number}" for number in range(12)]


def page(path, links=(), text="", **headers):
    anchors = "".join(f'<li><a href="{link}">{link}</a>' for link in links)
    body = f"<title>Page {path}</title><main><p>All about {path}, at length. {text}</p><ul>{anchors}</ul>"
    return {"body": body, "last-modified": DATE, **headers}


def redirect(target, status=302):
    return {"body": "", "status": status, "location": target}


class Site:
    """``pages`` has each path's answer, and ``missing`` gives that of any other path."""

    def __init__(self, folder):
        self.state, self.out, self.backup = folder / "state", folder / "out", folder / "backup"
        self.origin = ORIGIN
        self.pages = {path: page(path) for path in [*NEWS, *SHOP, "/status"]}
        self.pages |= {"/": page("/", [*NEWS, "/shop/"]), "/shop/": page("/shop/", SHOP[1:])}
        self.pages["/robots.txt"] = {"body": "", "status": 404}
        self.missing = lambda path: {"body": "<title>Missing</title><p>No such page.", "status": 404}
        self.not_modified_headers = None
        """If set, a conditional request gets a 304 with these."""

    def answer(self, url, headers):
        path = url.removeprefix(self.origin)
        self.requests.append((path, bool(headers)))
        if headers and self.not_modified_headers is not None:
            return response(url, "", 304, **self.not_modified_headers.get(path, {}))
        return response(url, **(self.pages.get(path) or self.missing(path)))

    def run(self, day, start="/", **options):
        self.requests = []
        places = {"state": str(self.state / "state.db"), "out": self.out}
        now = FIRST_DAY + timedelta(days=day)
        return crawl_in_process(self.origin + start, self.answer, now=now, **places, **options)

    def lastmods(self):
        entries = children(self.out / "sitemap.xml")
        return {entry["loc"].removeprefix(ORIGIN): entry.get("lastmod") for entry in entries}

    def rules(self):
        return set((self.out / "robots.txt").read_text(encoding="utf-8").splitlines())

    def show(self, paths, answer):
        self.pages |= dict.fromkeys(paths, answer)
