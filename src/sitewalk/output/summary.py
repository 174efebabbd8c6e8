"""The summary of a crawl, and the view of one URL."""

from itertools import islice

from sitewalk import urls
from sitewalk.graph.standing import aliases_of
from sitewalk.messages import Role, Rule
from sitewalk.output.causes import described, print_cause, without_origin
from sitewalk.output.terminal import Terminal, counted, quoted, shortened
from sitewalk.result import Crawl

_ALL_PAGES_UP_TO, _TOP_PAGES = 200, 50
_LISTED = 20
_WORST_CAUSES = 5
_MOST_REASONS = 5
_SKIPPED_BECAUSE = {
    Rule.ROBOTS: "because of robots.txt (--ignore-robots reads them)",
    Rule.SCOPE: "because of --scope, --include or --exclude",
    Rule.ACTION: "as actions, like add to cart (--follow-actions requests them)",
}


def print_summary(terminal: Terminal, crawl: Crawl) -> None:
    with crawl.reading():
        pages = _print_overview(terminal, crawl)
        _print_link_counts(terminal, crawl, pages)
        _print_failures(terminal, crawl, "broken", "Broken URLs")
        _print_failures(terminal, crawl, "unverified", "URLs that could not be verified")
        _print_worst(terminal, crawl)


def print_partial(terminal: Terminal, crawl: Crawl) -> None:
    if crawl.partial:
        terminal.line(("This crawl is partial:", "warning"))
        for reason in crawl.partial[:_MOST_REASONS]:
            terminal.line(f"  {reason}")


def print_unchecked(terminal: Terminal, crawl: Crawl) -> None:
    rules = dict(crawl.db.execute("SELECT rule, count(*) FROM url WHERE rule IS NOT NULL GROUP BY 1"))
    if count := rules.get(Rule.OUTSIDE, 0):
        terminal.line(f"{counted(count, 'outside URL')} left unchecked (--external checks them)")
    for rule, why in _SKIPPED_BECAUSE.items():
        if count := rules.get(rule, 0):
            terminal.line(f"{counted(count, 'URL')} skipped {why}")
    if crawl.start_url.startswith(urls.PLACEHOLDER_ORIGIN):
        home = next(crawl.rows.sources("url = ?", crawl.start_url), None)
        for link in home.links() if home else ():
            if link.kind == "canonical" and urls.is_web(link.target or "") and link.target != link.source:
                base = urls.folder(link.target or "")
                terminal.line((f"To check links to the site's own host, add --base-url {base}", "warning"))
                break


def _print_overview(terminal: Terminal, crawl: Crawl) -> int:
    db, meta = crawl.db, crawl.meta
    pages, links = db.execute(
        "SELECT total(kind = 'page'), total(link_count) FROM source WHERE same_as IS NULL"
    ).fetchone()
    took = f" in {meta['seconds']:,.1f} s" if "seconds" in meta else ""
    terminal.line(
        (
            f"{meta['folder'] or crawl.start_url}: {counted(int(pages), 'page')}, {counted(int(links), 'link')}{took}",
            "bold",
        )
    )
    if urls.origin(meta["home"]) != urls.origin(crawl.start_url):
        terminal.paragraph(f"The start URL redirects to {meta['home']}, so the crawl went on there.")
    outcomes = dict.fromkeys(("ok", "redirect", "broken", "unverified", "skipped", "pending"), 0)
    query = "SELECT outcome, count(*) FROM site_url WHERE rule IS NOT ? GROUP BY 1"
    outcomes |= dict(db.execute(query, (Rule.OUTSIDE,)))
    counts = [f"{count:,} {name}" for name, count in outcomes.items() if count or name == "broken"]
    terminal.line(f"URLs: {', '.join(counts)}")
    print_unchecked(terminal, crawl)
    print_partial(terminal, crawl)
    if not crawl.finished:
        terminal.line(f"  To go on: sitewalk --resume -o {quoted(crawl.path)}")
    elif pages == 1 and not crawl.partial and (hint := _why_one_page(crawl)):
        terminal.paragraph(f"Only one page was found. {hint}", "warning")
    terminal.line(f"Crawl file: {crawl.path}")
    return int(pages)


def _why_one_page(crawl: Crawl) -> str:
    page = next(crawl.rows.sources("kind = 'page'"))
    linked = [
        target
        for target, role in zip(page.targets, page.roles, strict=True)
        if role in Role.CLICKS and target != page.id
    ]
    rules = {
        crawl.db.execute("SELECT rule FROM url WHERE id = ?", (target,)).fetchone()[0] for target in linked
    }
    if None in rules:
        return ""
    if skipped := [why for rule, why in _SKIPPED_BECAUSE.items() if rule in rules]:
        return f"Its links were skipped {skipped[0]}."
    (scripted,) = crawl.db.execute("SELECT scripted FROM page WHERE id = ?", (page.id,)).fetchone()
    if scripted or (not linked and any(row[4] == "script" for row in page.marked_rows)):
        return "Its links are probably made by JavaScript: try --render."
    if linked:
        return (
            "All of its links lead to other hosts. If those are subdomains of the site, try --scope domain."
        )
    return "It has no links. It may be a login page or a placeholder, or need JavaScript (--render)."


def _print_link_counts(terminal: Terminal, crawl: Crawl, pages: int) -> None:
    counts = crawl.link_counts(None if pages <= _ALL_PAGES_UP_TO else _TOP_PAGES)
    if counts:
        terminal.heading("Internal links to each page")
    width = len(f"{max(counts.values(), default=0):,}") + 2
    for url, count in counts.items():
        terminal.line(f"{count:>{width},}  {url}")
    if pages > len(counts):
        terminal.line(
            (
                f"  and {pages - len(counts):,} more: sitewalk export {quoted(crawl.path)} pages --format csv",
                "dim",
            )
        )


def _print_failures(terminal: Terminal, crawl: Crawl, outcome: str, title: str) -> None:
    query = (
        "SELECT url, reason, unique_inlinks FROM site_url WHERE outcome = ? ORDER BY inlinks DESC, position"
    )
    rows = crawl.db.execute(query, (outcome,))
    for number, (url, reason, pages) in enumerate(islice(rows, _LISTED)):
        if not number:
            terminal.heading(title)
        linked = f", linked from {counted(pages, 'page')}" if pages else ""
        terminal.fitted(
            6, f"  {shortened(url)}", (f"  {reason}{linked}", "error" if outcome == "broken" else "dim")
        )
    if more := sum(1 for _ in rows):
        terminal.line((f"  and {more:,} more: sitewalk export {quoted(crawl.path)} urls --format csv", "dim"))


def _print_worst(terminal: Terminal, crawl: Crawl) -> None:
    crawl.audit(complete=False)
    worst = [cause for cause in crawl.rows.causes(_WORST_CAUSES) if cause.severity != "notice"]
    if worst:
        terminal.heading("To fix first")
    for cause in worst:
        print_cause(terminal, crawl, cause)
    (complete,) = crawl.db.execute("SELECT complete FROM audit").fetchone()
    terminal.line()
    label = "Every finding" if complete else "The other checks, such as anchors and titles"
    terminal.fitted(2, (f"{label}:", "dim"), (f" sitewalk check {quoted(crawl.path)}", "dim"))


def print_url(terminal: Terminal, crawl: Crawl, typed: str) -> None:
    with crawl.reading():
        url_id = crawl.url_id(typed)
        crawl.audit()
        url = next(crawl.rows.urls("id = ?", url_id))
        page = next(crawl.rows.pages("id = ?", url_id), None)
        terminal.line((url.url, "bold"))
        facts = url._asdict() | (page._asdict() if page else {})
        del facts["url"]
        facts |= facts.pop("extracted", {})
        for name, value in facts.items():
            if value not in (None, "", []):
                shown = len(value) if name in ("outgoing_links", "image_urls") else value
                terminal.line(
                    (f"  {name:<16} ", "dim"),
                    shortened(f"{shown:.6f}" if name == "pagerank" else str(shown), 400),
                )
        _print_findings_on(terminal, crawl, url_id)
        _print_inlinks(terminal, crawl, [url_id, *aliases_of(crawl.db, url_id)] if page else [url_id])
        terminal.heading("Shortest click path")
        for clicks, step in enumerate(path := crawl.click_path(url.url)):
            terminal.line(f"  {clicks}  {step}")
        if not path:
            terminal.line("  No clicks lead here from the start page.")


def _print_findings_on(terminal: Terminal, crawl: Crawl, url_id: int) -> None:
    findings = list(crawl.rows.findings("url_id = ?", url_id))
    if findings:
        terminal.heading("Findings")
    for finding in findings[: 2 * _LISTED]:
        parts = [f"{finding.check}:", *[f" line {finding.line}:"] * bool(finding.line), *described(finding)]
        parts += [f" (write instead: {finding.suggestion})"] * bool(finding.suggestion)
        label = (f"  {finding.severity:<8}", finding.severity)
        terminal.fitted(10, label, *(without_origin(crawl, part) for part in parts))
    if len(findings) > 2 * _LISTED:
        terminal.line((f"  and more: sitewalk export {quoted(crawl.path)} findings", "dim"))


def _print_inlinks(terminal: Terminal, crawl: Crawl, ids: list[int]) -> None:
    for shown, (source, row) in enumerate(crawl.rows.references_to(ids)):
        if not shown:
            terminal.heading("Linked from")
        if shown == _LISTED:
            terminal.line((f"  and more: sitewalk export {quoted(crawl.path)} links", "dim"))
            return
        text = f'  "{shortened(row[2], 60)}"' if row[2] else ""
        terminal.fitted(6, f"  {source.url}", (f"  line {row[3]}{text}" if row[3] else text, "dim"))
