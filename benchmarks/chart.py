"""The chart of docs/performance.md.

Run ``jdk`` with ``--json FILE``, and then ``python -m benchmarks.chart FILE > docs/images/speed.svg``.
"""

import json
import sys
from html import escape
from pathlib import Path

_PREFIX = "JDK docs: stock CrawlSpider / "
_OURS = ("--workers 1", "no flag")
_ROW, _LABELS, _LONGEST = 30, 220, 400


def chart(figures: list[dict]) -> str:
    raced = {each["name"].removeprefix(_PREFIX): each for each in figures if each["name"].startswith(_PREFIX)}
    seconds = {name: float(figure["detail"].split()[-2]) for name, figure in raced.items()}
    seconds["stock CrawlSpider"] = slowest = seconds[_OURS[0]] * raced[_OURS[0]]["value"]
    shapes = ['<text x="16" y="26" font-weight="bold">Seconds to crawl the JDK documentation</text>']
    for row, (name, value) in enumerate(sorted(seconds.items(), key=lambda item: -item[1])):
        top, width = 44 + row * _ROW, _LONGEST * value / slowest
        label, colour = (f"sitemapcrawler, {name}", "#17877d") if name in _OURS else (name, "#9aa5b1")
        shapes += [
            f'<text x="{_LABELS - 8}" y="{top + 15}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{_LABELS}" y="{top}" width="{width:.0f}" height="20" fill="{colour}"/>',
            f'<text x="{_LABELS + width + 6:.0f}" y="{top + 15}">{value:.1f}</text>',
        ]
    size = f'width="{_LABELS + _LONGEST + 60}" height="{52 + len(seconds) * _ROW}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">\n'
        f'<rect {size} fill="white"/>\n' + "\n".join(shapes) + "\n</svg>"
    )


if __name__ == "__main__":
    print(chart([json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]))
