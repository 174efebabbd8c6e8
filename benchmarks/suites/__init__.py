"""The suites, in the order they run.

A suite is a module with a docstring, printed as its method, and a `run(options)` that yields Markdown
tables. To add one, write its file and add its name here.
"""

from importlib import import_module

NAMES = ["crawl", "latency", "scale", "commands", "check", "since", "report", "render", "dask"]
SUITES = {name: import_module(f"suites.{name}") for name in NAMES}
