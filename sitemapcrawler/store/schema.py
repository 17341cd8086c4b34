"""The tables. A change to them raises FORMAT_VERSION.

``migration`` adds new tables, and new columns that are nullable or have a default, to older states.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    literal_column,
)

from sitemapcrawler.records.visit import ReplacedContent

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Moment(TypeDecorator[datetime]):
    """Seconds since 1970, so that neither database's idea of time zones matters."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else int(value.timestamp())

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        # Not fromtimestamp, which on Windows knows only the years from 1970 to 3000.
        return None if value is None else _EPOCH + timedelta(seconds=value)


class Seconds(TypeDecorator[timedelta]):
    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: timedelta | None, dialect: Dialect) -> int | None:
        return None if value is None else int(value.total_seconds())

    def process_result_value(self, value: int | None, dialect: Dialect) -> timedelta | None:
        return None if value is None else timedelta(seconds=value)


class ReplacedContents(TypeDecorator[tuple[ReplacedContent, ...]]):
    impl = Text
    cache_ok = True
    _json = TypeAdapter(tuple[ReplacedContent, ...])

    def process_bind_param(self, value: tuple[ReplacedContent, ...] | None, dialect: Dialect) -> str | None:
        return None if value is None else self._json.dump_json(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> tuple[ReplacedContent, ...] | None:
        return None if value is None else self._json.validate_json(value)


class _WithoutNul(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


# Words from a site may hold a NUL, which PostgreSQL refuses.
SiteText = Text().with_variant(_WithoutNul(), "postgresql")
# Byte order on both databases, so that they give the same files.
Address = Text().with_variant(Text(collation="C"), "postgresql")


FORMAT_VERSION = 3

metadata = MetaData()


def _count(name: str) -> Column[int]:
    return Column(name, Integer, nullable=False, server_default="0")


def _site_table(name: str, key: list[str], *columns: Any, wide: bool = False) -> Table:
    """Every row belongs to one site. URLs and runs are numbered within their site, from 0 and 1."""
    site = Column("site_id", Integer, nullable=False)
    primary_key = PrimaryKeyConstraint("site_id", *key)
    return Table(f"smc_{name}", metadata, site, *columns, primary_key, sqlite_with_rowid=wide)


version = Table("smc_version", metadata, Column("format", Integer, nullable=False))

sites = Table(
    "smc_sites",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("root", Text, nullable=False),
    Column("purpose", Text, nullable=False),
    _count("url_count"),
    # The last run that was published, and the last that was judged.
    Column("baseline_run", Integer),
    Column("latest_run", Integer),
    # JSON: the layout of the files, and the files that --after-publish has yet to take.
    Column("layout", Text),
    Column("pending_files", Text, nullable=False, server_default="{}"),
    Column("next_run", Moment),
    # JSON: the digests of the files that --upload sent and that can carry no mark of ours.
    Column("uploaded_digests", Text, nullable=False, server_default="[]"),
    # JSON: the findings of the last scheduled audit that the webhook was told of.
    Column("alerted_findings", Text, nullable=False, server_default="[]"),
    # JSON: what the judge has learnt of the site, such as the recent edits to its template.
    Column("judge_memory", Text),
    UniqueConstraint("root", "purpose"),
)

runs = _site_table(
    "runs",
    ["id"],
    Column("id", Integer),
    Column("now", Moment, nullable=False),
    Column("began", Double, nullable=False),
    Column("options_key", BigInteger, nullable=False),
    # JSON: the job, when any worker of the fleet may carry the run on.
    Column("task", Text),
    # JSON: the options that verdicts depend on, so that an unfinished run can be judged.
    Column("judging_options", Text),
    # JSON, once the start URL has been followed to the start page.
    Column("scope", Text),
    Column("is_anonymous", Boolean),
    Column("locator", Text),
    Column("paused_until", Double, nullable=False, server_default="0"),
    *map(_count, ("known", "done", "requests", "failures", "listable")),
    # JSON: how far the review has got.
    Column("review", Text),
    # The cookies that the workers share, as ``CookieCipher`` stores them, until the run ends.
    Column("cookies", LargeBinary),
    # JSON, once the run has ended.
    Column("summary", Text),
    # JSON, once an audit has its findings: its files, and the count of each code.
    Column("audit", Text),
    wide=True,
)

# The site's robots.txt as it was last read, and what the newest run got in its place, if anything.
robots = _site_table(
    "robots",
    [],
    Column("content", LargeBinary),
    Column("origin", Text),
    Column("failure", SiteText),
    wide=True,
)

urls = _site_table("urls", ["id"], Column("id", Integer), Column("url", Address, nullable=False))
Index("smc_urls_by_url", urls.c.site_id, urls.c.url, unique=True)

# The current run's queue and seen set.
visits = _site_table(
    "visits",
    ["url_id"],
    Column("url_id", Integer),
    Column("depth", Integer, nullable=False),
    *map(_count, ("redirects", "attempts")),
    Column("source", SmallInteger),
    # Its date in a sitemap or a feed.
    Column("given_lastmod", Moment),
    Column("is_repeat", Boolean),
    Column("worker", Text),
    Column("result", SmallInteger),
    # The run whose observation stands for this one.
    Column("observed_in", Integer),
    # JSON facts of a stand-in.
    Column("failure", Text),
    # The verdict on a URL that was not requested, or that a Scrapy component left out.
    Column("outcome", Text),
    Column("reason", SiteText),
    Column("target", SiteText),
    # The URL whose redirects lead here with cookies, for a page that may need them.
    Column("via", Text),
    Column("passing_failure", SmallInteger),
    # Set until the judge has looked at a page whose links wait.
    Column("holds_links", Boolean),
    # Of a URL that only unlisted pages link to: the tries that it draws on, and those of the page before it.
    Column("tries_key", BigInteger),
    Column("finder_tries_key", BigInteger),
    # JSON, from the review: a verdict that rests on other pages, the page's edits, and its change.
    Column("mark", Text),
    Column("edits", Text),
    Column("change", Text),
    # JSON: ``PipelineValues``.
    Column("pipeline_values", Text),
)
unfinished = visits.c.result.is_(None)


def _index_visits(name: str, condition: ColumnElement[bool], *columns: Column[Any]) -> None:
    Index(
        f"smc_visits_{name}", visits.c.site_id, *columns, sqlite_where=condition, postgresql_where=condition
    )


is_held = visits.c.holds_links.is_not(None)
has_tries = visits.c.tries_key.is_not(None)
_index_visits("queue", unfinished, visits.c.depth, visits.c.url_id)
_index_visits("held", is_held, visits.c.depth, visits.c.url_id)
_index_visits("tries", has_tries, visits.c.tries_key)

observations = _site_table(
    "observations",
    ["url_id", "run_id"],
    Column("url_id", Integer),
    Column("run_id", Integer),
    Column("facts_key", Integer, nullable=False),
    Column("content_key", Integer, nullable=False),
    # These three are set only for a page.
    Column("digest", BigInteger),
    Column("fingerprint", BigInteger),
    Column("name_key", BigInteger),
    Column("redirect_id", Integer),
    Column("canonical_id", Integer),
    Column("facts", Text, nullable=False),
    # URL ids, four bytes each.
    Column("nofollow_links", LargeBinary),
    Column("links", LargeBinary, nullable=False),
    # Of audits and exports: the links as written, with their texts, as compressed JSON.
    Column("anchors", LargeBinary),
    wide=True,
)

# Pages, and the edits of their last changes, each compressed and under its hash.
kept = _site_table(
    "kept", ["key"], Column("key", BigInteger), Column("data", LargeBinary, nullable=False), wide=True
)

# The verdicts of the latest run, and those of the baseline with what the next run needs to remember.
# A row with no outcome is only the memory of a page that is no longer linked to.
pages = _site_table(
    "pages",
    ["run_id", "url_id"],
    Column("run_id", Integer),
    Column("url_id", Integer),
    Column("outcome", Text),
    Column("reason", SiteText),
    Column("status", SmallInteger),
    Column("depth", Integer),
    Column("parent_id", Integer),
    Column("target", SiteText),
    Column("title", SiteText),
    Column("lastmod", Moment),
    Column("lastmod_source", Text),
    Column("lastmod_set_by", Text),
    Column("priority", Double),
    Column("priority_source", Text),
    Column("changefreq", Text),
    Column("changefreq_source", Text),
    Column("change", Text),
    Column("observed_in", Integer),
    Column("failure", Text),
    Column("fingerprint", BigInteger),
    Column("content_key", Integer),
    Column("true_lastmod", Moment),
    Column("true_source", Text),
    Column("changed_at", Moment),
    Column("visited_at", Moment),
    Column("interval", Seconds),
    Column("failing_since", Moment),
    Column("fetched_at", Moment),
    Column("left_at", Moment),
    Column("previous_lastmod", Moment),
    Column("changed_words", SiteText),
    Column("edits_key", BigInteger),
    Column("replaced", ReplacedContents),
    Column("declared_lastmod", Moment),
    Column("distrusts_declared", Boolean),
    Column("given_lastmod", Moment),
    Column("future_lastmod", Moment),
)
# Only a query that has this very condition uses the index, so it changes the plan of no other.
is_left_out = pages.c.outcome != literal_column("'listed'")
Index(
    "smc_pages_left_out",
    *pages.c["site_id", "run_id", "outcome", "url_id"],
    sqlite_where=is_left_out,
    postgresql_where=is_left_out,
)

changes = _site_table(
    "changes",
    ["run_id", "url_id"],
    Column("run_id", Integer),
    Column("url_id", Integer),
    Column("change", Text, nullable=False),
    Column("words", SiteText),
)

# How many URLs each recent run published, and how many left in it for a variant of themselves.
sizes = _site_table(
    "sizes",
    ["run_id"],
    Column("run_id", Integer),
    Column("now", Moment, nullable=False),
    *map(_count, ("listed", "merged")),
)

# An audit's sitemap entries, by the address of their page: this audit's, and those kept from the last.
listings = _site_table(
    "listings",
    ["is_kept", "url"],
    Column("is_kept", Boolean),
    Column("url", Address),
    Column("loc", SiteText),
    Column("file", Integer),
    Column("line", Integer),
    Column("lastmod", SiteText),
    Column("lastmod_line", Integer),
    # JSON.
    Column("alternates", Text),
    Column("media", Text),
    # Of a kept entry: when its page was last read, and how its fingerprint was taken.
    Column("visited_at", Moment),
    Column("content_key", Integer),
)

# The findings of the last audit, and the earlier ones that it could not check.
findings = _site_table(
    "findings",
    ["id"],
    Column("id", Integer),
    Column("code", Text, nullable=False),
    Column("file", SiteText),
    Column("line", Integer),
    Column("url", SiteText),
    Column("message", SiteText, nullable=False),
    # JSON.
    Column("depends_on", Text),
    wide=True,
)

# The URLs that IndexNow has yet to accept.
announcements = _site_table("announcements", ["url_id"], Column("url_id", Integer))

workers = _site_table(
    "workers",
    ["id"],
    Column("id", Text),
    Column("expires", Double, nullable=False),
    _count("slots"),
)

# In the current run: the tries that each group of URLs has had in vain, and hashes of what pages have said.
tries = _site_table("tries", ["key"], Column("key", BigInteger), Column("spent", Double, nullable=False))
seen = _site_table("seen", ["key"], Column("key", BigInteger))

RUN_TABLES = (visits, tries, seen, workers)
"""They hold nothing between runs."""
