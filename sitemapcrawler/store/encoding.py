"""How records become columns, and back."""

import sys
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

from pydantic import TypeAdapter

from sitemapcrawler.records.page import Facts, LastmodSource, Verdict
from sitemapcrawler.records.visit import ContentChange, Edit, PageState, PipelineValues
from sitemapcrawler.store.schema import pages

VERDICT = TypeAdapter(Verdict)
EDITS = TypeAdapter(list[Edit])
CHANGE = TypeAdapter(ContentChange)
PIPELINE_VALUES = TypeAdapter(PipelineValues)
_FACTS = TypeAdapter(Facts)
_FACTS_WITH_OWN_COLUMNS = {"anchors", "links", "nofollow_links", "html"}

MEMORY_COLUMNS = [pages.c[field.name] for field in fields(PageState)]


def dump_facts(facts: Facts) -> str:
    return _FACTS.dump_json(facts, exclude=_FACTS_WITH_OWN_COLUMNS, exclude_defaults=True).decode()


def load_facts(text: str) -> Facts:
    return _FACTS.validate_json(text)


def load_memory(values: Sequence[Any]) -> PageState:
    """From the values of MEMORY_COLUMNS."""
    fingerprint, content_key, lastmod, source, *others = values
    return PageState(fingerprint, content_key, lastmod, source and LastmodSource(source), *others)


def pack(ids: Iterable[int]) -> bytes:
    return _little_endian(array("i", ids)).tobytes()


def unpack(data: bytes | None) -> "array[int]":
    return _little_endian(array("i", data or b""))


def _little_endian(ids: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        ids.byteswap()
    return ids
