import pytest

from sitemapcrawler.ui.wording import in_words_of_app


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("If they are meant to go, add --force.", "If they are meant to go, choose “Publish anyway”."),
        ("give one with --auth USER:PASSWORD.", "give one with the setting “Login”."),
        ("matches --exclude '/cart/*'", "matches the setting “Leave out: /cart/*”"),
        ("or name it with --start.", "or name it with “start” in the config file."),
        ("--lastmod header publishes it.", "“lastmod: header” in the config file publishes it."),
        ("add --content-ignore p.offer", "add “content-ignore: p.offer” in the config file"),
        ("such as https://shop.localhost/a--delay", "such as https://shop.localhost/a--delay"),
    ],
)
def test_a_flag_becomes_the_control_that_sets_it(message, shown):
    assert in_words_of_app(message) == shown
