import json

from tests.support.publishing import ROOT, contents, listed, numbered

BUILD = ("build", "-", "--public-url", ROOT, "--out", "out")


def test_a_large_loss_needs_force(run, tmp_path):
    run(*BUILD, stdin="\n".join(numbered(40)))
    before = contents(tmp_path / "out")
    refused = run(*BUILD, "--json", stdin="\n".join(numbered(5)), exit=3)
    assert "lose 35 of its 40 URLs" in refused.stderr
    assert json.loads(refused.stdout)["status"] == "refused"
    assert contents(tmp_path / "out") == before
    summary = json.loads(run(*BUILD, "--json", "--force", stdin="\n".join(numbered(5))).stdout)
    assert (summary["listed"], summary["removed"], len(listed(tmp_path / "out"))) == (5, 35, 5)


def test_the_summary_of_many_parts_is_short_and_says_where_to_serve_them(run):
    said = run(*BUILD, "--max-urls-per-file", 1, stdin="\n".join(numbered(100))).stderr
    assert len(said.splitlines()) < 16
    assert ROOT + "robots.txt" in said
    assert "and 92 more" in said


def test_a_missing_file_or_public_url_is_named(run):
    assert "rows.csv" in run("build", "rows.csv", "--public-url", ROOT, exit=2).stderr
    assert "--public-url" in run("build", "-", exit=2).stderr
