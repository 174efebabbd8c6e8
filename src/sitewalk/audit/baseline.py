"""The baseline: findings that were accepted, as a sorted text file to review and commit.

A line is a check, a page and a target. It holds no line number, so that text can move, and no host of the site,
so that one baseline serves a build folder, staging and production.
"""

import re
from collections.abc import Callable, Container
from pathlib import Path
from urllib.parse import quote

from sitewalk import urls
from sitewalk.audit.causes import recount
from sitewalk.errors import UsageError
from sitewalk.records import Finding
from sitewalk.store.rows import Rows

_HEADER = "# Findings that `sitewalk check --baseline` accepts: check, page and target.\n"


def finding_key(finding: Finding, hosts: Container[str]) -> str:
    target = urls.without_host(finding.target, hosts) if finding.target else finding.href or ""
    if finding.check == "missing-anchor":
        target = f"{target * (finding.target != finding.url)}#{urls.fragment(finding.href or '')}"
    elif finding.check == "near-duplicate":
        target = ""  # which of several it is compared with is chance
    target = re.sub(r"[\s\0-\x1f\x7f-\x9f]", lambda match: quote(match[0]), target)
    return f"{finding.check} {urls.without_host(finding.url, hosts)} {target}".rstrip()


def baseline_text(rows: Rows, hosts: Container[str]) -> str:
    """Notices never fail a check, so they are left out."""
    keys = {finding_key(finding, hosts) for finding in rows.findings("severity != 'notice'")}
    return _HEADER + "".join(f"{key}\n" for key in sorted(keys))


def comparable(key: str) -> tuple[str, ...]:
    """A page is named by whichever of its spellings is linked first, and that may change."""
    check, page, *target = key.split(" ")
    return check, urls.loose(page), *target


def apply_baseline(
    rows: Rows, known: set[str], hosts: Container[str], can_judge: Callable[[str], bool]
) -> tuple[int, list[str]]:
    """Delete the known findings. Returns how many there were, and the known keys that are fixed."""
    wanted, seen = set(map(comparable, known)), set()
    accepted = []
    row_ids = rows.db.execute("SELECT rowid FROM finding ORDER BY rowid")
    for row_id, finding in zip(row_ids, rows.findings(), strict=True):
        if (key := comparable(finding_key(finding, hosts))) in wanted:
            accepted.append(row_id)
            seen.add(key)
    rows.db.executemany("DELETE FROM finding WHERE rowid = ?", accepted)
    recount(rows.db)
    return len(accepted), sorted(
        key for key in known if comparable(key) not in seen and can_judge(key.split(" ")[1])
    )


def read_baseline(path: str) -> set[str]:
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").split("\n")
    except FileNotFoundError:
        raise UsageError(f"The baseline {path} does not exist. Make it with --write-baseline.") from None
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read the baseline {path}: {error}.") from None
    keys = set()
    for number, line in enumerate(lines, 1):
        parts = line.split()
        if not parts or parts[0].startswith("#"):
            continue
        if len(parts) not in (2, 3) or not re.match(r"[a-z0-9-]+ (/|https?:)", " ".join(parts)):
            raise UsageError(f"Line {number} of the baseline {path} is not a check, a page and a target.")
        keys.add(" ".join(parts))
    return keys
