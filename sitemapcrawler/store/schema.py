"""The tables. A change to them raises FORMAT_VERSION.

``migration`` adds new tables, and new columns that are nullable or have a default, to older states.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    literal_column,
)

from sitemapcrawler.records.page import LastmodSource, Outcome, Verdict
from sitemapcrawler.records.visit import (
    ContentChange,
    Edit,
    PageState,
    PassingFailure,
    PipelineValues,
    ReplacedContent,
    Result,
    Source,
)
from sitemapcrawler.scope import Scope
from sitemapcrawler.sitemap.entry import ChangeFreq
from sitemapcrawler.store import encoding
from sitemapcrawler.store.encoding import ADDRESS, FACTS, IDS, JSON, MOMENT, SITE_TEXT, json_of, one_of

FORMAT_VERSION = 3

metadata = MetaData()


def _count(name: str) -> Column[int]:
    return Column(name, Integer, nullable=False, server_default="0")


def _key(name: str, column_type: Any = Integer) -> Column[Any]:
    return Column(name, column_type, primary_key=True, autoincrement=False)


def _site_table(name: str, *columns: Column[Any], wide: bool = False) -> Table:
    """Every row belongs to one site. URLs and runs are numbered within their site, from 0 and 1."""
    return Table(f"smc_{name}", metadata, _key("site_id"), *columns, sqlite_with_rowid=wide)


def _index_where(condition: ColumnElement[bool], table: Table, name: str, *names: str) -> None:
    columns = table.c["site_id", *names]
    Index(f"{table.name}_{name}", *columns, sqlite_where=condition, postgresql_where=condition)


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
    # The layout of the files as JSON, and the files that --after-publish has yet to take.
    Column("layout", Text),
    Column("pending_files", JSON, nullable=False, server_default="{}"),
    Column("next_run", MOMENT),
    # The findings of the last scheduled audit that the webhook was told of.
    Column("alerted_findings", JSON, nullable=False, server_default="[]"),
    # JSON: what the judge has learnt of the site, such as the recent edits to its template.
    Column("judge_memory", Text),
    UniqueConstraint("root", "purpose"),
)

runs = _site_table(
    "runs",
    _key("id"),
    Column("now", MOMENT, nullable=False),
    Column("began", Double, nullable=False),
    Column("options_key", BigInteger, nullable=False),
    # JSON: the job, when any worker of the fleet may carry the run on.
    Column("task", Text),
    # JSON: the options that verdicts depend on, so that an unfinished run can be judged.
    Column("judging_options", Text),
    # Once the start URL has been followed to the start page.
    Column("scope", json_of(Scope)),
    Column("is_anonymous", Boolean),
    Column("locator", Text),
    Column("paused_until", Double, nullable=False, server_default="0"),
    *map(_count, ("known", "done", "requests", "failures", "listable")),
    # JSON: how far the review has got.
    Column("review", Text),
    # The cookies that the workers share, as ``CookieCipher`` stores them, until the run ends.
    Column("cookies", LargeBinary),
    # Once the run has ended.
    Column("summary", encoding.SUMMARY),
    # Once an audit has its findings: its files, and the count of each code.
    Column("audit", JSON),
    wide=True,
)
not_ended = runs.c.summary.is_(None)

# The site's robots.txt as it was last read, and what the newest run got in its place, if anything.
robots = _site_table(
    "robots",
    Column("content", LargeBinary),
    Column("origin", Text),
    Column("failure", SITE_TEXT),
    wide=True,
)

urls = _site_table("urls", _key("id"), Column("url", ADDRESS, nullable=False))
Index("smc_urls_by_url", urls.c.site_id, urls.c.url, unique=True)

# The current run's queue and seen set.
visits = _site_table(
    "visits",
    _key("url_id"),
    Column("depth", Integer, nullable=False),
    *map(_count, ("redirects", "attempts")),
    Column("source", one_of(Source)),
    # Its date in a sitemap or a feed.
    Column("given_lastmod", MOMENT),
    Column("is_repeat", Boolean),
    Column("worker", Text),
    Column("result", one_of(Result)),
    # The run whose observation stands for this one.
    Column("observed_in", Integer),
    # The facts of a stand-in.
    Column("failure", FACTS),
    # The verdict on a URL that was not requested, or that a Scrapy component left out.
    Column("outcome", one_of(Outcome)),
    Column("reason", SITE_TEXT),
    Column("target", SITE_TEXT),
    # The URL whose redirects lead here with cookies, for a page that may need them.
    Column("via", Text),
    Column("passing_failure", one_of(PassingFailure)),
    # Set until the judge has looked at a page whose links wait.
    Column("holds_links", Boolean),
    # Of a URL that only unlisted pages link to: the tries that it draws on, and those of the page before it.
    Column("tries_key", BigInteger),
    Column("finder_tries_key", BigInteger),
    # From the review: a verdict that rests on other pages, the page's edits, and its change.
    Column("mark", json_of(Verdict)),
    Column("edits", json_of(list[Edit])),
    Column("change", json_of(ContentChange)),
    Column("pipeline_values", json_of(PipelineValues)),
)
unfinished = visits.c.result.is_(None)
is_waiting = visits.c.result == Result.WAITING
is_held = visits.c.holds_links.is_not(None)
has_tries = visits.c.tries_key.is_not(None)
_index_where(unfinished, visits, "queue", "depth", "url_id")
_index_where(is_held, visits, "held", "depth", "url_id")
_index_where(has_tries, visits, "tries", "tries_key")

observations = _site_table(
    "observations",
    _key("url_id"),
    _key("run_id"),
    Column("facts_key", Integer, nullable=False),
    Column("content_key", Integer, nullable=False),
    # These three are set only for a page.
    Column("digest", BigInteger),
    Column("fingerprint", BigInteger),
    Column("name_key", BigInteger),
    Column("redirect_id", Integer),
    Column("canonical_id", Integer),
    Column("facts", FACTS, nullable=False),
    Column("nofollow_links", IDS),
    Column("links", IDS, nullable=False),
    # Of audits and exports: the links as written, with their texts, as compressed JSON.
    Column("anchors", LargeBinary),
    wide=True,
)

# Pages, and the edits of their last changes, each compressed and under its hash.
kept = _site_table("kept", _key("key", BigInteger), Column("data", LargeBinary, nullable=False), wide=True)

# The verdicts of the latest run, and those of the baseline with what the next run needs to remember.
# A row with no outcome is only the memory of a page that is no longer linked to.
pages = _site_table(
    "pages",
    _key("run_id"),
    _key("url_id"),
    Column("outcome", one_of(Outcome)),
    Column("reason", SITE_TEXT),
    Column("status", SmallInteger),
    Column("depth", Integer),
    Column("parent_id", Integer),
    Column("target", SITE_TEXT),
    Column("title", SITE_TEXT),
    Column("lastmod", MOMENT),
    Column("lastmod_source", one_of(LastmodSource)),
    Column("lastmod_set_by", Text),
    Column("priority", Double),
    Column("priority_source", Text),
    Column("changefreq", one_of(ChangeFreq)),
    Column("changefreq_source", Text),
    Column("change", Text),
    Column("observed_in", Integer),
    Column("failure", FACTS),
    Column("fingerprint", BigInteger),
    Column("content_key", Integer),
    Column("true_lastmod", MOMENT),
    Column("true_source", one_of(LastmodSource)),
    Column("changed_at", MOMENT),
    Column("visited_at", MOMENT),
    Column("interval", encoding.SECONDS),
    Column("failing_since", MOMENT),
    Column("fetched_at", MOMENT),
    Column("left_at", MOMENT),
    Column("previous_lastmod", MOMENT),
    Column("changed_words", SITE_TEXT),
    Column("edits_key", BigInteger),
    Column("replaced", json_of(tuple[ReplacedContent, ...])),
    Column("declared_lastmod", MOMENT),
    Column("distrusts_declared", Boolean),
    Column("given_lastmod", MOMENT),
    Column("future_lastmod", MOMENT),
)
memory_columns = pages.c[PageState.__slots__]
is_listed = pages.c.outcome == Outcome.LISTED
# Only a query that has this very condition uses the index, so it changes the plan of no other.
is_left_out = pages.c.outcome != literal_column("'listed'")
_index_where(is_left_out, pages, "left_out", "run_id", "outcome", "url_id")

changes = _site_table(
    "changes",
    _key("run_id"),
    _key("url_id"),
    Column("change", Text, nullable=False),
    Column("words", SITE_TEXT),
)

# How many URLs each recent run published, and how many left in it for a variant of themselves.
sizes = _site_table(
    "sizes",
    _key("run_id"),
    Column("now", MOMENT, nullable=False),
    *map(_count, ("listed", "merged")),
)

# An audit's sitemap entries, by the address of their page: this audit's, and those kept from the last.
listings = _site_table(
    "listings",
    _key("is_kept", Boolean),
    _key("url", ADDRESS),
    Column("loc", SITE_TEXT),
    Column("file", Integer),
    Column("line", Integer),
    Column("lastmod", SITE_TEXT),
    Column("lastmod_line", Integer),
    Column("alternates", encoding.TUPLE),
    Column("media", encoding.TUPLE),
    # Of a kept entry: when its page was last read, and how its fingerprint was taken.
    Column("visited_at", MOMENT),
    Column("content_key", Integer),
)

# The findings of the last audit, and the earlier ones that it could not check.
findings = _site_table(
    "findings",
    _key("id"),
    Column("code", Text, nullable=False),
    Column("file", SITE_TEXT),
    Column("line", Integer),
    Column("url", SITE_TEXT),
    Column("message", SITE_TEXT, nullable=False),
    Column("depends_on", encoding.TUPLE),
    wide=True,
)

# The URLs that IndexNow has yet to accept.
announcements = _site_table("announcements", _key("url_id"))

workers = _site_table(
    "workers",
    _key("id", Text),
    Column("expires", Double, nullable=False),
    _count("slots"),
)

# In the current run: the tries that each group of URLs has had in vain, and hashes of what pages have said.
tries = _site_table("tries", _key("key", BigInteger), Column("spent", Double, nullable=False))
seen = _site_table("seen", _key("key", BigInteger))

RUN_TABLES = (visits, tries, seen, workers)
"""They hold nothing between runs."""
