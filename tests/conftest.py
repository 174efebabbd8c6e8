import os

import pytest
from hypothesis import settings
from support import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=300)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_folder_and_no_proxy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def serve():
    """serve(routes, fallback=None) starts a `Site` for the length of the test."""
    sites = []

    def start(routes, fallback=None):
        sites.append(Site(routes, fallback))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()
