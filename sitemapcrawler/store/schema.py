"""The tables. A change to them raises FORMAT_VERSION.

``migration`` adds new tables, and new columns that are nullable or have a default, to older states.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
)

from sitemapcrawler.store.column_types import Address, Moment, ReplacedContents, Seconds, SiteText

FORMAT_VERSION = 2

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
    # JSON: the layout of the files, the files that --after-publish has yet to take, and ``SiteEdits``.
    Column("layout", Text),
    Column("pending_files", Text, nullable=False, server_default="{}"),
    Column("site_edits", Text),
    Column("next_run", Moment),
    # JSON: the digests of the files that --upload sent and that can carry no mark of ours.
    Column("uploaded_digests", Text, nullable=False, server_default="[]"),
    # JSON: the findings of the last scheduled audit that the webhook was told of.
    Column("alerted_findings", Text, nullable=False, server_default="[]"),
    # JSON: the site's recent answers to a made-up address, each with its time.
    Column("not_found_page", Text),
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
    Column("locator", Text),
    Column("paused_until", Double, nullable=False, server_default="0"),
    *map(_count, ("known", "done", "requests", "failures", "listable")),
    # JSON: how far the search for stand-ins has got.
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
    # True if --start names it, false if the site's own sitemap does, and null if a link led to it.
    Column("is_start_link", Boolean),
    # Its date in the site's own sitemap, or in a sitemap or feed of --start.
    Column("given_lastmod", Moment),
    Column("is_repeat", Boolean),
    Column("is_sample", Boolean),
    Column("worker", Text),
    Column("result", SmallInteger),
    Column("observed_in", Integer),
    # JSON facts of the answer that was excused.
    Column("failure", Text),
    Column("listable_digest", BigInteger),
    # The verdict on a URL that was skipped, or that a Scrapy component left out.
    Column("outcome", Text),
    Column("reason", SiteText),
    Column("target", SiteText),
    # The URL whose redirects lead here with cookies, for a page that may need them.
    Column("via", Text),
    # How the response fell short, if a second visit may go better: see ``Setback``.
    Column("setback", SmallInteger),
)
unfinished = visits.c.result.is_(None)
Index(
    "smc_visits_queue",
    visits.c.site_id,
    visits.c.depth,
    visits.c.url_id,
    sqlite_where=unfinished,
    postgresql_where=unfinished,
)

observations = _site_table(
    "observations",
    ["url_id", "run_id"],
    Column("url_id", Integer),
    Column("run_id", Integer),
    Column("facts_key", Integer, nullable=False),
    Column("content_key", Integer, nullable=False),
    Column("digest", BigInteger),
    Column("fingerprint", BigInteger),
    # Answers that may be one and the same stand-in share this number.
    Column("likeness_key", BigInteger),
    Column("redirect_id", Integer),
    Column("canonical_id", Integer),
    Column("facts", Text, nullable=False),
    # The page's content, block by block.
    Column("blocks", LargeBinary),
    # URL ids, four bytes each.
    Column("nofollow_links", LargeBinary),
    Column("links", LargeBinary, nullable=False),
    # Of audits and exports: the links as written, with their texts, as compressed JSON.
    Column("anchors", LargeBinary),
    wide=True,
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
    Column("priority", Double),
    Column("priority_source", Text),
    Column("changefreq", Text),
    Column("changefreq_source", Text),
    Column("change", Text),
    Column("observed_in", Integer),
    Column("fingerprint", BigInteger),
    Column("content_key", Integer),
    Column("true_lastmod", Moment),
    Column("true_source", Text),
    Column("changed_at", Moment),
    Column("visited_at", Moment),
    Column("interval", Seconds),
    Column("failing_since", Moment),
    Column("fetched_at", Moment),
    Column("content_seen_in", Integer),
    Column("previous_lastmod", Moment),
    Column("changed_words", SiteText),
    Column("replaced", ReplacedContents),
    Column("declared_lastmod", Moment),
    Column("distrusts_declared", Boolean),
    Column("given_lastmod", Moment),
    Column("future_lastmod", Moment),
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
    # Of a kept entry: when its page was last read, and how its fingerprint was taken.
    Column("visited_at", Moment),
    Column("content_key", Integer),
)

# The findings of the last audit.
findings = _site_table(
    "findings",
    ["id"],
    Column("id", Integer),
    Column("code", Text, nullable=False),
    Column("file", SiteText),
    Column("line", Integer),
    Column("url", SiteText),
    Column("message", SiteText, nullable=False),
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

# What each query parameter has given on each path in the current run: see ``ParameterRecord``.
parameters = _site_table(
    "parameters",
    ["key"],
    Column("key", BigInteger),
    Column("plain_url", Text, nullable=False),
    *map(_count, ("first_depth", "views", "deeper_views")),
    Column("led_on", Boolean, nullable=False),
    Column("first_other", BigInteger),
    Column("gives_pages", Boolean, nullable=False),
)

# What is known of suspected traps, as JSON, and the prose seen on their pages.
families = _site_table(
    "families",
    ["run_id", "key"],
    Column("run_id", Integer),
    Column("key", BigInteger),
    Column("has_traps", Boolean, nullable=False),
    Column("family", Text, nullable=False),
    wide=True,
)
gists = _site_table("gists", ["gist"], Column("gist", BigInteger))
