import os
import sys
from argparse import Namespace

from sitewalk.cli import DONE
from sitewalk.cli.common import opened
from sitewalk.cli.parser import TABLES
from sitewalk.errors import UsageError
from sitewalk.output import tables
from sitewalk.output.files import output_file
from sitewalk.result import gc_paused


def run(arguments: Namespace) -> int:
    name, path = arguments.table, arguments.output
    ending = os.path.splitext(path or "")[1][1:].lower()
    format = arguments.format or (ending if ending in tables.WRITERS else "csv")
    if not arguments.format and ending in ("tsv", "xls", "ods", "parquet", "ndjson"):
        raise UsageError(f"There is no {ending} export. Choose csv, jsonl, json or xlsx with --format.")
    if name not in TABLES and arguments.format:
        raise UsageError(f"The {name} export has only one format. Leave out --format.")
    if format == "xlsx" and path is None and sys.stdout.isatty():
        raise UsageError("A workbook is not for the terminal. Name a file with -o.")
    with opened(arguments.file, arguments) as crawl, gc_paused():
        if name in TABLES:
            table = tables.table(crawl, name, flat=format in ("csv", "xlsx"))
            with output_file(path) as out:
                tables.WRITERS[format](table, out)
            return DONE
        from sitewalk.output import xml

        if name == "sitemap":
            xml.write_sitemap(crawl, path)
        else:
            with output_file(path) as out:
                xml.write_graphml(crawl, out)
    return DONE
