"""Crawl files of every format keep opening, whole."""

import gzip
from pathlib import Path

import pytest
from support import run

import sitewalk
from sitewalk.store.file import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_it_opens_whole(version):
    Path("old.db").write_bytes(
        gzip.decompress((Path(__file__).parent / f"data/format-{version}.db.gz").read_bytes())
    )
    # Other rules make it audit the stored links and text again.
    with sitewalk.open("old.db", rules=sitewalk.Rules.of(ignore=["thin-page"])) as crawl:
        assert [len(list(rows())) for rows in (crawl.pages, crawl.urls, crawl.links)] == [19, 29, 180]
        assert sum(bool(page.extracted["price"]) for page in crawl.pages()) == 9
        assert sum(finding.severity == "error" for finding in crawl.findings()) == 5
    assert run("markdown", "old.db", "-o", "pages").returncode == 0
    assert len(list(Path("pages").rglob("*.md"))) == 19
