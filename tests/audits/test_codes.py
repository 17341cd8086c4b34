"""To write the page again: ``python -m tests.audits.test_codes > docs/codes.md``."""

from pathlib import Path

from sitemapcrawler.audits.codes import SECTIONS

INTRODUCTION = """\
# Finding codes

Codes are fixed, so they are safe in `--skip` and in baselines. An error means that search engines reject or
ignore the entry, and each report says why a finding matters. `check` reports the first section, and what it
meets of the second; [`audit`](audit.md) reports the first three, and `redirects` the last.
"""


def page():
    text = INTRODUCTION
    for title, codes in SECTIONS.items():
        text += f"\n## {title}\n\n| Code | Severity | When | Fix |\n|---|---|---|---|\n"
        text += "".join(f"| `{c.name}` | {c.severity} | {c.when} | {c.fix} |\n" for c in codes)
    return text


def test_the_manual_lists_every_code_as_it_is():
    assert (Path(__file__).parents[2] / "docs/codes.md").read_text() == page()


if __name__ == "__main__":
    print(page(), end="")
