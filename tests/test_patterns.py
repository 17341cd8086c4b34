"""No regular expression of ours can be made slow by the text that it meets."""

import ast
import importlib
import random
import re
from pathlib import Path

import pytest

import sitemapcrawler
from sitemapcrawler import urls
from tests.support.regex_steps import CountedPattern, TooManyStepsError

PACKAGE = Path(sitemapcrawler.__file__).parent
METHODS = {"match", "fullmatch", "search", "sub", "subn", "split", "findall", "finditer"}


def costly_text(pattern, method, rounds=4):
    """A text on which the steps grow faster than its length, if one is found."""
    counted, chance = CountedPattern(pattern), random.Random(1)
    texts = {text for _ in range(rounds) for text in counted.costly_texts(chance)}
    for start, piece, end in sorted(texts):
        try:
            steps = counted.steps(method, start + piece * 16 + end, most=200_000)
            counted.steps(method, start + piece * 48 + end, most=4 * steps + 100)
        except TooManyStepsError:
            return f"{start!r} + {piece!r} * n + {end!r}"
    return None


def within(value):
    """The value or, of a table, everything in it."""
    if type(value) is dict and "__name__" not in value:
        value = list(value.values())
    if type(value) in (list, tuple):
        return [inner for each in value for inner in within(each)]
    return [value]


def patterns_in(path):
    """Each pattern that the module names or writes in a call, with each method that it is used by."""
    tree = ast.parse(path.read_text("utf-8"))
    names = vars(importlib.import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)))
    uses, seen = set(), set()
    for node in ast.walk(tree):
        is_method = isinstance(node, ast.Attribute) and node.attr in METHODS
        if is_method and isinstance(pattern := names.get(ast.unparse(node.value)), re.Pattern):
            uses.add((pattern, node.attr))
            seen.add(pattern)
        is_call = isinstance(node, ast.Call) and ast.unparse(node.func) in {f"re.{name}" for name in METHODS}
        if is_call and isinstance(node.args[0], ast.Constant):
            uses.add((re.compile(node.args[0].value), node.func.attr))
    for value in within(list(names.values())):
        if isinstance(getattr(value, "__self__", None), re.Pattern):
            uses.add((value.__self__, value.__name__))
        elif isinstance(value, re.Pattern) and value not in seen:
            uses.add((value, "match"))
    return uses


@pytest.mark.slow
@pytest.mark.parametrize(
    "path",
    [path for path in sorted(PACKAGE.rglob("*.py")) if "\nimport re\n" in path.read_text("utf-8")],
    ids=lambda path: path.relative_to(PACKAGE).as_posix(),
)
def test_every_pattern_takes_steps_in_proportion_to_its_text(path):
    costly = {
        (pattern.pattern, method): costly_text(pattern, method) for pattern, method in patterns_in(path)
    }
    assert {use: text for use, text in costly.items() if text} == {}


def test_a_glob_of_many_stars_takes_steps_in_proportion_to_the_url():
    assert costly_text(urls.glob_pattern(("/*a*a*a*/b",)), "fullmatch") is None


@pytest.mark.parametrize(
    ("regex", "method"),
    [
        (r"(?:/[^/]*[-_][^/]*){2,}/?", "fullmatch"),
        (r"(a+)+$", "match"),
        (r"\s+$", "search"),
        (r"<.*?>", "sub"),
    ],
)
def test_a_slow_pattern_is_found_out(regex, method):
    assert costly_text(re.compile(regex), method, rounds=10)
