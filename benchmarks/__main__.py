import argparse
import compileall
import inspect
import json
import os
import tempfile
from dataclasses import asdict
from pathlib import Path

from benchmarks import app, crawls, export, files, fleet, reading, render, reports, revisits, scale, static

BENCHMARKS = {
    "reading": reading.reading,
    "jdk": crawls.jdk,
    "latency": crawls.latency,
    "strained": crawls.strained,
    "recrawl": crawls.recrawl,
    "unchanged": crawls.unchanged,
    "token": crawls.token,
    "footer": crawls.footer,
    "history": static.history,
    "folder": static.build_folder,
    "render": render.render,
    "due": revisits.due,
    "scale": scale.scale,
    "export": export.export,
    "report": reports.report,
    "app": app.app,
    "check": files.check,
    "startup": files.startup,
    "build": files.build,
    "fleet": fleet.fleet,
    "postgresql": fleet.postgresql,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Starts its own loopback servers, and prints each ratio.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(BENCHMARKS)}")
    parser.add_argument("--million", action="store_true", help="also crawl 1,000,000 pages, in scale")
    parser.add_argument(
        "--before", type=Path, metavar="FOLDER", help="an earlier checkout, for footer, render and scale"
    )
    parser.add_argument(
        "--pages", type=Path, metavar="FILE", help="JSON lines of url and html, in xz, for reading"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="append each figure to this file")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - BENCHMARKS.keys():
        parser.error(f"no benchmark is called {', '.join(unknown)}")
    os.environ["no_proxy"] = "127.0.0.1"
    # As installing does, so that no timing includes compiling.
    for checkout in filter(None, (Path(__file__).parents[1], arguments.before)):
        compileall.compile_dir(checkout / "sitemapcrawler", quiet=1)
    for name in arguments.names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            taken = inspect.signature(BENCHMARKS[name]).parameters
            options = {key: value for key, value in vars(arguments).items() if key in taken}
            for figure in BENCHMARKS[name](Path(folder), **options):
                print(figure, flush=True)
                if arguments.json:
                    with arguments.json.open("a") as file:
                        print(json.dumps(asdict(figure)), file=file)


main()
