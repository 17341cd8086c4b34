"""Every option, declared once. Flags, environment variables, config keys, spider arguments and the
keywords of the Python API all come from these fields.
"""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from sitemapcrawler import urls
from sitemapcrawler.options import values
from sitemapcrawler.options.values import AnyCase, CommaSeparated, Duration, Glob, LocalPath, Repeatable
from sitemapcrawler.sitemap.entry import ChangeFreq
from sitemapcrawler.sitemap.limits import MAX_BYTES_PER_FILE, MAX_URLS_PER_FILE
from sitemapcrawler.version import VERSION

Signal = Literal["robots", "noindex", "nofollow", "page-nofollow", "canonical", "sitemaps"]
Extra = Literal["images", "videos", "news", "hreflang", "html", "text"]


class Group(StrEnum):
    """The headings under which the help lists options. A command takes whole groups or single options."""

    SCOPE = "What to crawl"
    REQUESTS = "Requests"
    PACE = "Pace"
    VALUES = "Values"
    FILES = "Files"
    RECRAWLS = "Recrawls"
    NOTICES = "Uploads, alerts and reports"
    AUDIT = "What to audit"
    FINDINGS = "Findings"
    FLEET = "Many machines"
    GENERAL = "General"


@dataclass(frozen=True)
class About:
    """What the help says of an option."""

    group: Group
    metavar: str | None
    """None for a switch."""
    help: str
    secret: bool = False
    """Its value goes into no message, store or task."""


def _option(group: Group, metavar: str | None, help: str, default: Any = None, **rules: Any) -> Any:
    about = About(group, metavar, help, rules.pop("secret", False))
    field = Field(default, repr=not about.secret, **rules)
    field.metadata.append(about)
    return field


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def key_of(field: str) -> str:
    """A field's name in the config file; with ``--`` before it, its flag."""
    return field.rstrip("_").replace("_", "-")


class Rule(_Table):
    """A ``[[rule]]`` table: what holds for the pages that match a glob or carry an ``article:tag``."""

    model_config = ConfigDict(alias_generator=key_of, populate_by_name=True)

    match: Glob | None = None
    tag: str | None = None
    priority: float | None = Field(None, ge=0, le=1)
    changefreq: Annotated[ChangeFreq | None, AnyCase] = None
    keep: bool = False
    """List them although they look like duplicates, traps, actions or sign-in forms."""
    content_selector: str | None = Field(None, min_length=1)
    content_ignore: Annotated[tuple[str, ...], Repeatable] = ()

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if self.match is None and self.tag is None:
            raise ValueError("needs a match or a tag")
        if self.priority is None and self.changefreq is None and not self.keep and not self.sets_content:
            raise ValueError(
                "needs a priority or a changefreq, a content-selector or content-ignore, or keep = true"
            )
        return self

    @property
    def sets_content(self) -> bool:
        return bool(self.content_selector or self.content_ignore)

    def applies_to(self, url: str, tags: Iterable[str] = ()) -> bool:
        if self.match is not None and not urls.matching_glob(url, [self.match]):
            return False
        return self.tag is None or self.tag.casefold() in map(str.casefold, tags)


class Options(_Table):
    # fmt: off
    public_url: values.WebAddress | None = _option(
        Group.SCOPE, "URL", "The site's public address, when you crawl a staging site or a folder.")
    include: Annotated[tuple[Glob, ...], Repeatable] = _option(
        Group.SCOPE, "GLOB", "List only the pages that match; others are still crawled. Repeatable.", ())
    exclude: Annotated[tuple[Glob, ...], Repeatable] = _option(
        Group.SCOPE, "GLOB", "Never request a URL whose path and query match. Repeatable.", ())
    start: Annotated[tuple[str, ...], Repeatable] = _option(
        Group.SCOPE, "URL", "A further start page, or a sitemap or table of them. Repeatable.", ())
    unlinked: Annotated[Literal["name", "list"], AnyCase] = _option(
        Group.SCOPE, "name|list", "Whether a folder's pages that no link reaches are named or listed.",
        "name")
    column: str | None = _option(
        Group.SCOPE, "NAME", "In a table, the heading or number of the column of URLs.", min_length=1)
    ignore: Annotated[tuple[Signal, ...], CommaSeparated] = _option(
        Group.SCOPE, "LIST", "Disregard robots, noindex, nofollow, page-nofollow, canonical or sitemaps.", ())
    archives: Annotated[Literal["list", "skip"], AnyCase] = _option(
        Group.SCOPE, "list|skip", "Whether date, tag and other archives are listed.", "list")
    drop_param: Annotated[tuple[str, ...], CommaSeparated] = _option(
        Group.SCOPE, "NAME", "A query parameter to drop, as utm_* and gclid are. Repeatable.", ())
    keep_param: Annotated[tuple[str, ...], CommaSeparated] = _option(
        Group.SCOPE, "NAME", "A name to take off the built-in list of dropped parameters. Repeatable.", ())
    max_depth: int | None = _option(
        Group.SCOPE, "N", "Request nothing more than N clicks from the start.", ge=0)
    max_pages: int | None = _option(
        Group.SCOPE, "N", "List at most N pages, the shallowest first.", ge=1)
    render: bool = _option(
        Group.SCOPE, None, "Run each page's JavaScript in Chromium.", False)
    chromium: LocalPath | None = _option(
        Group.SCOPE, "FILE", "The browser for --render, if it is not on PATH.")

    header: Annotated[tuple[values.Header, ...], Repeatable] = _option(
        Group.REQUESTS, "'NAME: VALUE'", "A header or cookie, for the site's own origin only. Repeatable.",
        (), secret=True)
    auth: values.Login | None = _option(
        Group.REQUESTS, "USER:PASSWORD", "Basic authentication, for the site's own origin only.", secret=True)
    cookies: Annotated[Literal["visit", "keep"] | None, AnyCase] = _option(
        Group.REQUESTS, "visit|keep",
        "Keep cookies for one page's visit, or the whole crawl. Default: keep with credentials, else visit.")
    user_agent: values.UserAgent | None = _option(
        Group.REQUESTS, "TEXT", "What to send in place of sitemapcrawler/VERSION.")
    insecure: bool = _option(
        Group.REQUESTS, None, "Accept any TLS certificate, and old ciphers.", False)
    timeout: float = _option(
        Group.REQUESTS, "SECONDS", "The longest that one request may take.", 30, gt=0, le=3600)
    retries: int = _option(
        Group.REQUESTS, "N", "Retries after a 5xx, a 429 or a broken response.", 2, ge=0, le=20)

    concurrency: int = _option(
        Group.PACE, "N", "The most requests at once; fewer while the server is slow.", 16, ge=1, le=1024)
    delay: float = _option(
        Group.PACE, "SECONDS", "The least gap between requests; a longer Crawl-delay wins.", 0, ge=0, le=3600)
    workers: int | None = _option(
        Group.PACE, "N", "Crawler processes, which share the limits above. Default: more when short of CPU.",
        ge=1, le=64)
    max_time: Duration | None = _option(
        Group.PACE, "TIME", "Stop after this long, with exit 3. Run the same command again to resume.")

    priority: Annotated[Literal["depth", "path", "none"], AnyCase] = _option(
        Group.VALUES, "depth|path|none", "Priority by clicks from the start, or by path segments.", "depth")
    lastmod: Annotated[Literal["auto", "declared", "header", "content", "none"], AnyCase] = _option(
        Group.VALUES, "auto|declared|header|content|none", "Where lastmod comes from.", "auto")
    git: LocalPath | None = _option(
        Group.VALUES, "DIR", "Date each page by the last commit that changed its source in this folder.")
    compare_live: bool = _option(
        Group.VALUES, None, "With no earlier run, compare with the site at --public-url.", False)
    changefreq: Annotated[Literal["age", "none"], AnyCase] = _option(
        Group.VALUES, "age|none", "With age, changefreq follows from the age of lastmod.", "age")
    content_selector: str | None = _option(
        Group.VALUES, "CSS", "The elements whose text is a page's content.", min_length=1)
    content_ignore: Annotated[tuple[str, ...], Repeatable] = _option(
        Group.VALUES, "CSS", "Elements to ignore when comparing a page's content. Repeatable.", ())
    news_name: str | None = _option(
        Group.VALUES, "TEXT", "The publication's name in the news sitemap, in place of og:site_name.")
    rule: tuple[Rule, ...] = ()

    out: LocalPath = _option(
        Group.FILES, "DIR", "Where the files go.", Path("sitemaps"))
    with_: Annotated[tuple[Extra, ...], CommaSeparated] = _option(
        Group.FILES, "LIST", "More content and files: images, videos, news, hreflang, html, text.", ())
    split: Annotated[Literal["auto", "section"], AnyCase] = _option(
        Group.FILES, "auto|section", "With section, each top-level folder gets its own files.", "auto")
    max_urls_per_file: int = _option(
        Group.FILES, "N", "The most URLs in one file.", MAX_URLS_PER_FILE, ge=1, le=MAX_URLS_PER_FILE)
    max_bytes_per_file: int = _option(
        Group.FILES, "N", "The most bytes in one file, unpacked.", MAX_BYTES_PER_FILE,
        ge=1024, le=MAX_BYTES_PER_FILE)
    gzip: bool = _option(
        Group.FILES, None, "Compress the parts; sitemap.xml is their plain index.", False)
    html_template: LocalPath | None = _option(
        Group.FILES, "FILE", "Your own Jinja template for the HTML sitemap.")
    robots: Annotated[Literal["write", "leave"], AnyCase] = _option(
        Group.FILES, "write|leave", "Whether --out gets a robots.txt that names the sitemap.", "write")
    max_loss: Annotated[float, values.Percent] = _option(
        Group.FILES, "PERCENT", "Refuse to publish if more of the URLs would go.", 30, ge=0, le=100)
    require: Annotated[tuple[str, ...], Repeatable] = _option(
        Group.FILES, "PATH", "Refuse to publish unless this page is listed. Repeatable.", ())
    force: bool = _option(
        Group.FILES, None, "Publish even if many pages failed or the sitemap shrinks.", False)
    dry_run: bool = _option(
        Group.FILES, None, "Show what would change, and publish nothing.", False)

    due: bool = _option(
        Group.RECRAWLS, None, "Request only the pages whose next visit is due.", False)
    min_interval: Duration = _option(
        Group.RECRAWLS, "TIME", "With --due, the least time between visits to a page.", timedelta(hours=1))
    max_interval: Duration = _option(
        Group.RECRAWLS, "TIME", "With --due, the most time between visits to a page.", timedelta(days=60))
    keep_runs: int = _option(
        Group.RECRAWLS, "N", "How many runs the history keeps.", 50, ge=1)

    upload: values.UploadAddress | None = _option(
        Group.NOTICES, "URL", "Copy the changed files to s3://, gs://, sftp://, ftp:// or ftps://.",
        secret=True)
    verify: bool = _option(
        Group.NOTICES, None, "Fail unless the site then serves the sitemap that was published.", False)
    verify_wait: Duration = _option(
        Group.NOTICES, "TIME", "How long --verify waits for a cache or a deploy.", timedelta(seconds=20))
    after_publish: str | None = _option(
        Group.NOTICES, "COMMAND", "A shell command, such as an upload, for when files change.", secret=True)
    webhook: values.AddressWithLogin | None = _option(
        Group.NOTICES, "URL", "Where to post the summary of a run that failed or was refused.", secret=True)
    notify: Annotated[tuple[str, ...], Repeatable] = _option(
        Group.NOTICES, "URL", "A chat or mailbox to alert too, as an address for Apprise. Repeatable.",
        (), secret=True)
    alert_on: Annotated[Literal["failure", "warning"], AnyCase] = _option(
        Group.NOTICES, "failure|warning", "With warning, a run with warnings is an alert too.", "failure")
    heartbeat: values.AddressWithLogin | None = _option(
        Group.NOTICES, "URL", "An address to request after each run that ends with exit 0.", secret=True)
    indexnow_key: values.IndexNowKey | None = _option(
        Group.NOTICES, "KEY", "Announce changed URLs through IndexNow.")
    indexnow_endpoint: values.WebAddress = _option(
        Group.NOTICES, "URL", "Where IndexNow posts go.", "https://api.indexnow.org/indexnow")
    report: LocalPath | None = _option(
        Group.NOTICES, "FILE", "Write an HTML report of the crawl.")
    export: LocalPath | None = _option(
        Group.NOTICES, "FILE.xlsx|DIR", "Write the URLs, links, redirects, parts and findings as tables.")

    listed_only: bool = _option(
        Group.AUDIT, None, "Request only the listed URLs and their redirects.", False)
    sample: int | None = _option(
        Group.AUDIT, "N", "Request only N listed URLs, spread over the parts.", ge=1)
    host: Annotated[tuple[values.HostName, ...], CommaSeparated] = _option(
        Group.AUDIT, "HOST", "Another host whose listed URLs and alternates are checked. Repeatable.", ())
    known: Annotated[tuple[str, ...], Repeatable] = _option(
        Group.AUDIT, "FILE|URL", "URLs known from elsewhere, which a sitemap should list. Repeatable.", ())

    fail_on: Annotated[Literal["error", "warning", "notice", "never"], AnyCase] = _option(
        Group.FINDINGS, "error|warning|notice|never", "The lowest severity that gives exit 1.", "error")
    skip: Annotated[tuple[str, ...], CommaSeparated] = _option(
        Group.FINDINGS, "CODE", "A check to leave out. Repeatable.", ())
    baseline: LocalPath | None = _option(
        Group.FINDINGS, "FILE", "Known findings, which do not fail the run.")

    broker: str | None = _option(
        Group.FLEET, "URL", "The Celery broker that the workers listen to, such as redis://host:6379/0.",
        min_length=1, secret=True)

    state: str | None = _option(
        Group.GENERAL, "FILE|URL", "A SQLite file or postgresql:// URL. Default: in your state folder.",
        min_length=1, secret=True)
    now: values.Moment | None = _option(
        Group.GENERAL, "TIME", "Act as if it were this time, such as 2026-06-15T12:00:00Z.")
    verbose: bool = _option(
        Group.GENERAL, None, "Show Scrapy's log.", False)
    # fmt: on

    @model_validator(mode="after")
    def _intervals_are_in_order(self) -> Self:
        if self.min_interval > self.max_interval:
            raise ValueError("min-interval is longer than max-interval")
        return self

    def but(self, **changes: object) -> "Options":
        """A copy with these fields changed."""
        return Options.model_validate(self.model_dump(exclude_unset=True) | changes)

    @property
    def agent(self) -> str:
        return self.user_agent or f"sitemapcrawler/{VERSION}"

    @property
    def keeps_cookies(self) -> bool:
        """Whether one jar serves the whole crawl. A login usually needs that."""
        if self.cookies:
            return self.cookies == "keep"
        return bool(self.private_headers)

    @cached_property
    def private_headers(self) -> dict[str, str]:
        """The headers that only the site's own origin may see."""
        headers = {}
        if self.auth:
            headers["Authorization"] = f"Basic {b64encode(self.auth.encode()).decode()}"
        for header in self.header:
            name, _, value = header.partition(":")
            name, value = name.title(), value.strip()
            if name in headers:
                separator = "; " if name == "Cookie" else ", "
                value = headers[name] + separator + value
            headers[name] = value
        return headers

    @cached_property
    def content_rules(self) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rule if rule.sets_content)

    @property
    def is_spot_check(self) -> bool:
        """Whether an audit follows no link."""
        return bool(self.listed_only or self.sample)

    @cached_property
    def dropped_parameters(self) -> tuple[str, ...]:
        return (*(name for name in urls.TRACKING_PARAMETERS if name not in self.keep_param), *self.drop_param)


ABOUT: dict[str, About] = {
    name: about
    for name, field in Options.model_fields.items()
    for about in field.metadata
    if isinstance(about, About)
}
FIELD_OF_KEY = {key_of(name): name for name in Options.model_fields}
SECRET_KEYS = {key_of(name) for name, about in ABOUT.items() if about.secret}
