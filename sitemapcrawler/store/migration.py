"""Bringing a state of an earlier format up to the current one."""

from sqlalchemy import Connection, Table, inspect, select
from sqlalchemy.schema import CreateColumn

from sitemapcrawler.store import schema

OLDEST_FORMAT = 1

_DROPPED_TABLES = ("smc_visits", "smc_parameters", "smc_families", "smc_gists")


def migrate(connection: Connection) -> None:
    """Add the tables, columns and indexes that the state lacks, and clear away what is no longer read.

    Both databases undo such statements with their transaction, so a kill leaves the old format whole.
    """
    for name in _DROPPED_TABLES:
        connection.exec_driver_sql(f"DROP TABLE IF EXISTS {name}")
    if any(column["name"] == "blocks" for column in inspect(connection).get_columns("smc_observations")):
        connection.exec_driver_sql("UPDATE smc_observations SET blocks = NULL")
    existing = set(inspect(connection).get_table_names())
    for table in schema.metadata.sorted_tables:
        if table.name in existing:
            _extend(connection, table)
        else:
            table.create(connection)
    _forget_unfinished_runs(connection)
    connection.execute(schema.version.update().values(format=schema.FORMAT_VERSION))


def _forget_unfinished_runs(connection: Connection) -> None:
    """They kept no pages, so they cannot be judged. Nothing of them was published."""
    unfinished = select(schema.runs.c.site_id, schema.runs.c.id).where(schema.not_ended)
    for site_id, run_id in connection.execute(unfinished).all():
        for table in (schema.observations, schema.pages):
            connection.execute(table.delete().filter_by(site_id=site_id, run_id=run_id))
    connection.execute(schema.runs.delete().where(schema.not_ended))
    connection.execute(schema.workers.delete())


def _extend(connection: Connection, table: Table) -> None:
    existing = {column["name"] for column in inspect(connection).get_columns(table.name)}
    for column in table.columns:
        if column.name not in existing:
            definition = CreateColumn(column).compile(dialect=connection.dialect)
            connection.exec_driver_sql(f"ALTER TABLE {table.name} ADD COLUMN {definition}")
    for index in table.indexes:
        index.create(connection, checkfirst=True)
