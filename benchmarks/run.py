"""Time sitewalk and its peers on sites served from loopback, and print the results as Markdown."""

import argparse
import sys

from harness import install, process, report, sites, tools
from harness.options import Options
from suites import SUITES


def parse() -> tuple[list[str], Options]:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: all)")
    add("--runs", type=int, metavar="N", help="runs per figure (default: each suite's own)")
    add("--sites", nargs="+", choices=sites.NAMES, help="instead of each suite's own sites")
    add("--peers", nargs="*", choices=tools.PEERS, help="instead of each suite's own peers; may be empty")
    add("--pages", nargs="+", type=int, metavar="N", help="sizes of the sites of scale and dask")
    args = parser.parse_args()
    if unknown := [name for name in args.suites if name not in SUITES]:
        parser.error(f"no suite is called {unknown[0]}: choose from {', '.join(SUITES)}")
    if any(number is not None and number < 1 for number in [args.runs, *(args.pages or [])]):
        parser.error("--runs and --pages must be at least 1")
    return args.suites or list(SUITES), Options(args.runs, args.sites, args.peers, args.pages)


def main() -> int:
    names, options = parse()
    install.sitewalk()
    for name in names:
        print(f"## {name}\n\n{SUITES[name].__doc__}", flush=True)
        for table in SUITES[name].run(options):
            print(f"\n{table}", flush=True)
        print()
    print(report.machine())
    for failure in process.FAILURES:
        print(f"failed: {failure}", file=sys.stderr)
    return 1 if process.FAILURES else 0


if __name__ == "__main__":
    sys.exit(main())
