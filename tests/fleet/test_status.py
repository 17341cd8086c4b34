import re

from tests.support.crawls import grow_tree, wait_until


def test_status_finds_the_default_states_and_tells_running_from_interrupted(site, run):
    assert "No site has been crawled yet" in run("status").stderr
    grow_tree(site, 1_000_000, delay=0.1)
    run("crawl", site.url, "--max-pages", 2)
    crawling = run.start("crawl", site.url, "--concurrency", 1)
    wait_until(lambda: len(site.hits) > 12)
    assert re.search(r"published, 2 URLs +running: \d+ done, \d+ to go, 1 worker", run("status").stdout)
    crawling.kill()
    crawling.wait()
    assert "interrupted: " in run("status", site.url).stdout
