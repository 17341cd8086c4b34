"""Copying a site from one state to another, so that its history and its lastmods survive a move."""

from dataclasses import asdict

from sqlalchemy import column, select, table

from sitemapcrawler.errors import RefusedError
from sitemapcrawler.store.database import BATCH, Database
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.schema import metadata, sites, workers
from sitemapcrawler.store.sites import Site

# With the types that the values are stored in, so that none is read as a record and written anew.
_TABLES = [
    table(each.name, *(column(own.name, getattr(own.type, "impl", own.type)) for own in each.c))
    for each in metadata.sorted_tables
    if "site_id" in each.c and each is not workers
]


def copy_site(site: Site, target: Database) -> None:
    """The site's crawls and its audits."""
    source = site.database
    with source.lock(f"run-{site.id}") as is_held:
        if not is_held:
            raise RefusedError(f"A crawl of {site.root} is using {source.name}. Copy it once that has ended.")
        _copy(source, target, Site.all(source, sites.c.root == site.root))
    target.refresh_statistics()


def snapshot(site: Site, target: Database) -> Site:
    """A copy of the site as it is at one moment, in an empty state. A crawl may be using it."""
    _copy(site.database, target, [site])
    return Site.register(target, site.root, site.purpose)


def _copy(source: Database, target: Database, originals: list[Site]) -> None:
    """In one transaction: all of it, or nothing."""
    with source.read() as reading, target.write() as writing:
        if source.path is None:
            reading.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        for site in originals:
            copy = Site.register(target, site.root, site.purpose)
            # This locks the target's site too, before it is asked whether that is vacant.
            copy.remember(**asdict(site.state()))
            # A site that the target knows only by name, as the scheduler leaves it, is vacant.
            if Run.newest(copy):
                raise RefusedError(
                    f"{target.name} already holds a {site.purpose} of {site.root}, which is never "
                    "overwritten. Nothing was copied. Use that one, or copy into another database."
                )
            for each in _TABLES:
                query = select(each).where(site.owns(each)).execution_options(yield_per=BATCH)
                for batch in reading.execute(query).mappings().partitions():
                    writing.execute(each.insert(), [{**row, "site_id": copy.id} for row in batch])
