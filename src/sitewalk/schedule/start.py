"""Says why a crawl cannot begin, and what to try."""

from sitewalk.messages import Failure, Outcome, Purpose, Refusal, Rule

_ADVICE = {
    Failure.DNS: "Check the spelling of the host.",
    Failure.REFUSED: "Check that the server is running, and the scheme and port.",
    Failure.TIMEOUT: "A slow server may need a higher --timeout.",
    Failure.PROXY: "Check --proxy and the proxy variables.",
    Failure.BOT_WALL: "If the site is yours, let sitewalk through, or pass a browser's cookies with --cookies.",
}
_ADVICE_BY_STATUS = {
    401: "Log in with --auth, -H or --cookies.",
    403: "It may need a login (--auth, -H or --cookies) or another --user-agent.",
    404: "Check the address.",
}


def start_problem(
    start: str,
    refusal: Refusal | None,
    url: str = "",
    outcome: Outcome | None = None,
    hop_refusal: Refusal | None = None,
) -> str | None:
    """Given the start URL's own refusal, or else where its redirects ended."""
    if refusal := refusal or hop_refusal:
        advice = (
            " If the site is yours, --ignore-robots crawls it anyway." if refusal.rule == Rule.ROBOTS else ""
        )
        return f"Cannot crawl {start}: {refusal.reason}.{advice}"
    assert outcome
    visit = outcome.visit
    verdict, reason = visit.verdict(Purpose.PAGE)
    if verdict == "ok":
        return None
    if verdict == "redirect":
        ending = "in a loop" if outcome.redirect else "to an address that is not http or https"
        return f"Cannot crawl {start}: it redirects {ending}."
    if visit.failure == Failure.TLS and "certificate" in visit.detail:
        advice = "Trust its authority with --cacert, or skip the check with --insecure."
    elif visit.failure == Failure.TLS:
        advice = "If the server has no TLS, start the address with http://."
    else:
        advice = (
            _ADVICE.get(visit.failure) if visit.failure else _ADVICE_BY_STATUS.get(visit.status or 0)
        ) or ""
    where = "" if url == start else f" (redirected to {url})"
    return f"Cannot crawl {start}{where}: {(reason or '').rstrip('.')}. {advice}".strip()
