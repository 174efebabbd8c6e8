"""The overview's bar charts. They count the whole crawl, and each bar leads to the rows that it counts."""

from http.client import responses
from typing import NamedTuple

from sitewalk.messages import Rule
from sitewalk.output.report.site import Site
from sitewalk.output.terminal import counted

DEEPEST = 7  # this many clicks or more share a bar
# (label, from, below), in milliseconds
TIMES = (
    ("Under 0.1 s", 0, 100),
    ("0.1 to 0.3 s", 100, 300),
    ("0.3 to 1 s", 300, 1000),
    ("1 to 3 s", 1000, 3000),
    ("3 s or more", 3000, 10**9),
)
MILLISECONDS = "CAST(seconds * 1000 AS INTEGER)"
_OUTCOMES = {
    "ok": ("Works", "good"),
    "redirect": ("Redirects", "plain"),
    "broken": ("No answer", "error"),
    "unverified": ("Unverified", "warning"),
    "skipped": ("Not requested", "muted"),
    "pending": ("Not reached", "muted"),
}


class Bar(NamedTuple):
    label: str
    value: int
    address: str
    tone: str = "plain"


class Chart(NamedTuple):
    title: str
    caption: str
    bars: list[Bar]


def statuses(site: Site) -> Chart:
    rows = site.db.execute(
        "SELECT outcome, status, count(*) FROM site_url WHERE rule IS NOT ? GROUP BY 1, 2", (Rule.OUTSIDE,)
    )
    bars = []
    for outcome, status, count in sorted(rows, key=lambda row: (list(_OUTCOMES).index(row[0]), row[1] or 0)):
        label, tone = _OUTCOMES[outcome]
        if status:
            if outcome == "broken":
                label = responses.get(status, "Broken").capitalize() if status >= 400 else "Broken"
            label = f"{label} ({status})"
        address = f"#/urls?outcome={outcome}&status={status or 'none'}" + "&where=site" * (
            outcome == "skipped"
        )
        bars.append(Bar(label, count, address, tone))
    return Chart("Status", "How each page, image and file answered.", bars)


def depths(site: Site) -> Chart:
    counts = dict(site.db.execute("SELECT min(depth, ?), count(*) FROM site_page GROUP BY 1", (DEEPEST,)))
    names = {0: "Start page", DEEPEST: f"{DEEPEST} or more"}
    bars = [
        Bar(names.get(depth, counted(depth, "click")), counts[depth], f"#/pages?depth={depth}")
        for depth in range(DEEPEST + 1)
        if depth in counts
    ]
    if None in counts:
        bars.append(Bar("No way in", counts[None], "#/pages?depth=none", "warning"))
    return Chart("Click depth", "Pages, by the fewest clicks from the start page.", bars)


def times(site: Site) -> Chart:
    sums = ", ".join(f"total(ms >= {low} AND ms < {high})" for _, low, high in TIMES)
    counts = site.db.execute(f"SELECT {sums} FROM (SELECT {MILLISECONDS} AS ms FROM site_page)").fetchone()
    bars = [
        Bar(label, int(count), f"#/pages?time={low}", "warning" if low >= 1000 else "plain")
        for (label, low, _), count in zip(TIMES, counts, strict=True)
    ]
    caption = "Pages, by download time."
    if site.folder:
        caption = "These pages were read from a folder, not a server."
    elif site.pages:
        median = site.count(
            f"SELECT {MILLISECONDS} FROM site_page ORDER BY 1 LIMIT 1 OFFSET ?", site.pages // 2
        )
        caption += f" Half took under {median + 1:,} ms."
    return Chart("Response time", caption, bars)
