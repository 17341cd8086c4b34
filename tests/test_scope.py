import pytest

from sitemapcrawler.scope import Scope

SITE = "https://example.com"


@pytest.mark.parametrize("start", ["/docs/", "/docs", "/docs/index.html"])
def test_the_scope_is_the_start_directory(start):
    scope = Scope.around(SITE + start)
    assert SITE + start in scope
    assert SITE + "/docs/a" in scope
    assert SITE + "/docs-old/a" not in scope


def test_a_twin_differs_only_in_scheme_or_www():
    scope = Scope.around(SITE + "/")
    assert scope.is_twin("http://www.example.com/a")
    assert not scope.is_twin("https://blog.example.com/a")


def test_a_start_redirect_moves_the_origin_and_keeps_the_directory():
    scope = Scope.around("http://example.com/").after_start_redirect("https://www.example.com/en/")
    assert (scope.root, scope.start) == ("https://www.example.com/", "https://www.example.com/en/")


def test_staged_addresses_go_both_ways():
    scope = Scope.around("http://localhost:8000/", SITE + "/docs/")
    assert scope.published("http://localhost:8000/a?b") == SITE + "/docs/a?b"
    assert scope.source_url(SITE + "/docs/a?b") == "http://localhost:8000/a?b"
    assert scope.published("https://other.example/") == "https://other.example/"
