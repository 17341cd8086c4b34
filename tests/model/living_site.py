"""A site that knows its own truth: which pages belong in its sitemap, and which of them were edited."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from email.utils import format_datetime
from zlib import crc32

from tests.support.site import Reply

SECTIONS = ("/news/", "/shop/", "/help/")
FIRST_SECTION_SIZE = 8
LEAST_SECTION_SIZE = 6
CHANGES = ("add", "edit", "edit", "delete", "rename", "noindex", "unlink", "restyle", "rule", "nothing")

_NOUNS = """anchor boom cleat deck fender galley jib keel mast oar rudder sail tiller winch hatch buoy bilge
halyard shackle transom gunwale mooring harbour lantern compass varnish canvas timber ballast chart""".split()  # noqa: SIM905
_NGINX_404 = (
    "<html><head><title>404 Not Found</title></head><body><center><h1>404 Not Found</h1></center>"
    "<hr><center>nginx</center></body></html>"
)
# One theme uses HTML's elements for its frame, and the other only classes.
_THEMES = (
    "<header><nav>{menu}</nav></header><main>{main}</main><aside><h2>Latest</h2><ul>{latest}</ul></aside>"
    "<footer>{footer}</footer>",
    '<div class="top">{menu}</div><div class="row"><div class="wide">{main}</div>'
    '<div class="narrow"><h2>Latest</h2><ul>{latest}</ul></div></div><div class="end">{menu} {footer}</div>',
)


@dataclass
class Article:
    title: str
    paragraphs: list[str]
    price: int | None
    is_noindex: bool = False
    is_linked: bool = True


class LivingSite:
    """A start page, three lists, a forbidden folder and a dead link. Seeds vary how it is served."""

    def __init__(self, random, now):
        self.random = random
        self.validator = random.choice([None, "ETag", "Last-Modified"])
        self.missing = random.choice(["nginx's 404", "a 404 in the theme", "a soft 404"])
        self.theme = random.randrange(len(_THEMES))
        self.footer = self._sentence()
        self.rules = ["Disallow: /admin/"]
        self.articles: dict[str, Article] = {}
        self.redirects: dict[str, str] = {}
        self._numbers = iter(range(1, 10**6))
        self._files: dict[str, tuple[str, datetime]] = {}
        for section in SECTIONS * FIRST_SECTION_SIZE:
            self._add(section)
        self._build(lambda: now - timedelta(days=random.randrange(50, 400), minutes=len(self._files)))

    # The truth.

    def listed(self):
        articles = (path for path, each in self.articles.items() if each.is_linked and not each.is_noindex)
        return {"/", *SECTIONS, *articles}

    def contents(self):
        """By path, all whose change should move the page's date."""
        lists = {section: self._linked(section) for section in SECTIONS}
        articles = {path: (*each.paragraphs, each.price) for path, each in self.articles.items()}
        return {"/": None, **lists, **articles}

    def with_header_date_after(self, time):
        if self.validator != "Last-Modified":
            return set()
        return {path for path, (_, modified) in self._files.items() if modified > time}

    # A day's changes.

    def change(self, now):
        """Does one kind of thing, to one page or to several. Gives it in words."""
        random = self.random
        kind, count = random.choice(CHANGES), random.choice([1, 1, 3, 5])
        paths = random.sample(sorted(self.listed() & self.articles.keys()), count)
        if kind == "restyle":
            self.theme, self.footer = (self.theme + random.randrange(2)) % len(_THEMES), self._sentence()
        elif kind == "rule":
            self.rules.append(f"Disallow: /private-{next(self._numbers)}/")
        elif kind != "nothing":
            for path in paths:
                self._change_article(kind, path)
        self._build(lambda: now - timedelta(hours=1))
        return f"{kind} {paths}"

    def _change_article(self, kind, path):
        article, section = self.articles[path], section_of(path)
        if kind == "add":
            self._add(section)
        elif kind == "edit" and article.price and self.random.random() < 0.5:
            article.price += 1
        elif kind == "edit":
            article.paragraphs[self.random.randrange(len(article.paragraphs))] = self._sentence()
        elif kind == "rename":
            self.redirects[path] = f"{section}{next(self._numbers)}"
            self.articles[self.redirects[path]] = self.articles.pop(path)
        elif len(self.listed() & set(self._linked(section))) <= LEAST_SECTION_SIZE:
            return
        elif kind == "delete":
            del self.articles[path]
        elif kind == "noindex":
            article.is_noindex = True
        elif kind == "unlink":
            article.is_linked = False

    def _add(self, section):
        random, title = self.random, None
        while title is None or any(each.title == title for each in self.articles.values()):
            title = " ".join(random.sample(_NOUNS, 3)).capitalize()
        price = random.randrange(5, 90) if section == "/shop/" else None
        paragraphs = [self._sentence() for _ in range(random.randint(2, 4))]
        self.articles[f"{section}{next(self._numbers)}"] = Article(title, paragraphs, price)

    def _sentence(self):
        return " ".join(self.random.choices(_NOUNS, k=self.random.randint(12, 24))).capitalize() + "."

    # Its pages.

    def _linked(self, section=""):
        return [path for path, each in self.articles.items() if each.is_linked and path.startswith(section)]

    def _teasers(self, paths):
        card = '<li><a href="{0}"><img src="/photos/{1}.jpg"></a><h3><a href="{0}">{2}</a></h3></li>'
        titles = (self.articles[path].title for path in paths)
        return "".join(
            card.format(path, title.replace(" ", "-"), title)
            for path, title in zip(paths, titles, strict=True)
        )

    def _in_frame(self, title, main, head=""):
        menu = " ".join(f'<a href="{path}">{path.strip("/") or "Home"}</a>' for path in ("/", *SECTIONS))
        latest = "".join(
            f'<li><a href="{path}">{self.articles[path].title}</a>' for path in self._linked()[-3:]
        )
        body = _THEMES[self.theme].format(
            menu=menu, main=f"<h1>{title}</h1>{main}", latest=latest, footer=f"<p>{self.footer}</p>"
        )
        return f'<!doctype html><html lang="en"><head><title>{title} | Yard</title>{head}</head><body>{body}'

    def _article(self, path):
        article = self.articles[path]
        text = "".join(f"<p>{paragraph}</p>" for paragraph in article.paragraphs)
        price = f'<p class="price">£{article.price}</p>' if article.price else ""
        related = [other for other in self._linked(section_of(path)) if other != path][-2:]
        main = f"{price}{text}<h2>Related</h2><ul>{self._teasers(related)}</ul>"
        return self._in_frame(
            article.title, main, '<meta name="robots" content="noindex">' * article.is_noindex
        )

    def _build(self, time):
        """As a static generator does, it writes only the files that differ."""
        welcome = '<p>We build boats, in <a href="/admin/">this</a> and <a href="/dead-link">that</a> yard.'
        bodies = {
            "/": self._in_frame("Welcome", welcome),
            "/admin/": self._in_frame("Office", "<p>Staff only.</p>"),
        }
        for section in SECTIONS:
            teasers = f"<ul>{self._teasers(self._linked(section))}</ul>"
            bodies[section] = self._in_frame(section.strip("/").title(), teasers)
        bodies |= {path: self._article(path) for path in self.articles}
        for path in self._files.keys() - bodies.keys():
            del self._files[path]
        for path, body in bodies.items():
            if path not in self._files or self._files[path][0] != body:
                self._files[path] = body, time()

    def reply(self, path):
        if path == "/robots.txt":
            return Reply(body="\n".join(["User-agent: *", *self.rules, ""]), type="text/plain")
        if path in self.redirects:
            return Reply(body="", status=301, headers={"Location": self.redirects[path]})
        if path in self._files:
            return self.served(*self._files[path])
        if self.missing == "nginx's 404":
            return Reply(body=_NGINX_404, status=404)
        body = self._in_frame("Not found", f"<p>There is no {path} here.</p>")
        return Reply(body=body, status=200 if self.missing == "a soft 404" else 404)

    def served(self, body, modified):
        validators = {
            "ETag": f'"{crc32(body.encode())}"',
            "Last-Modified": format_datetime(modified, usegmt=True),
        }
        return Reply(
            body=body, headers={self.validator: validators[self.validator]} if self.validator else {}
        )


def section_of(path):
    return path.rpartition("/")[0] + "/"
