"""The site's sections for the map: its folders, and in a crowded folder the names that begin alike."""

import re
from dataclasses import dataclass, field

from sitewalk.output.report.limits import Limits
from sitewalk.output.report.site import Site

_STEP = re.compile(r"(?:https?://)?[^/]*/|[^/_-]+[_-](?!.*/)")
_LEVELS = 10
_CROWDED, _ALIKE = 100, 5


@dataclass
class Section:
    prefix: str  # of the addresses of its pages
    # Pages; those with errors; those with only warnings; and these two again without site-wide causes.
    counts: list[int] = field(default_factory=lambda: [0] * 5)
    children: list["Section"] = field(default_factory=list)


def sections(site: Site, limits: Limits) -> Section:
    """Sorted by URL, a section's pages come together. So only one branch is open, however many there are."""
    smallest = max(2, site.pages / limits.sections)
    branch = [Section("")]

    def close() -> None:
        section = branch.pop()
        parent = branch[-1]
        parent.counts = [a + b for a, b in zip(parent.counts, section.counts, strict=True)]
        if section.counts[0] <= _CROWDED:
            section.children = [child for child in section.children if child.prefix.endswith("/")]
        if section.counts[0] >= max(smallest, 0 if section.prefix.endswith("/") else _ALIKE):
            parent.children.append(_without_empty_levels(section))

    for url, errors, warnings, own_errors, own_warnings in site.db.execute(
        "SELECT url, errors, warnings, own_errors, own_warnings FROM site_page LEFT JOIN tally USING (id) "
        "ORDER BY url"
    ):
        address = site.short(url).partition("?")[0]
        while not address.startswith(branch[-1].prefix):
            close()
        while len(branch) <= _LEVELS and (not (prefix := branch[-1].prefix) or prefix.endswith("/")):
            if not (step := _STEP.match(address, len(prefix))):
                break
            branch.append(Section(address[: step.end()]))
        marks = (1, errors, warnings and not errors, own_errors, own_warnings and not own_errors)
        branch[-1].counts = [count + bool(mark) for count, mark in zip(branch[-1].counts, marks, strict=True)]
    while len(branch) > 1:
        close()
    return _without_empty_levels(branch[0])


def _without_empty_levels(section: Section) -> Section:
    """A folder that holds only another one would cost a click and show nothing."""
    only = section.children[0] if len(section.children) == 1 else None
    return only if only and only.counts == section.counts else section
