"""Every check, by id, in the order in which equally severe causes are listed."""

from sitewalk.audit import content, indexing, links
from sitewalk.errors import UsageError
from sitewalk.options import did_you_mean
from sitewalk.rules import Rules

TOPICS = {"Links": links.CHECKS, "Indexing": indexing.CHECKS, "Content and structure": content.CHECKS}
CHECKS = {check.id: check for checks in TOPICS.values() for check in checks}


def require_known_checks(rules: Rules) -> None:
    for name in rules.named_checks:
        if name not in CHECKS:
            raise UsageError(f"There is no check {name!r}.{did_you_mean(name, CHECKS)}")
