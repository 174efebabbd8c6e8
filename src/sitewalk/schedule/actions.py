"""The one list of links that do something when requested. --follow-actions overrides it."""

import re

_ACTS = re.compile(
    r"""
      [?&;](?:add[-_]?to[-_]?(?:cart|basket|bag|wishlist|compare)|remove[-_]item|undo_item|empty[-_]cart
             |replytocom|_wpnonce|oldid|veaction)=
    | [?&;](?:action|do|act|op|task)=(?:add|add[-_]?to[-_]?cart|buy|edit|delete|remove|trash|submit|purge|history
             |(?:un)?watch|(?:un)?protect|rollback|revert|vote|(?:un)?subscribe|like|flag|reply)(?:[&;]|$)
    | [?&]title=[^&]*&(?:[^&]*&)*(?:action|diff)=(?!view\b)
    | /(?:cart|basket|wishlist)/(?:add|change|update|remove|delete|clear)(?:\.js)?(?:[/?]|$)
    | /add[-_]?to[-_]?(?:cart|basket)(?:/?\?|/\d)
    | ^/cdn-cgi/ | /xmlrpc\.php | /wp-trackback\.php | /trackback/?$
    """,
    re.IGNORECASE | re.VERBOSE,
)
# These matter only to someone who is logged in. To anyone else they are pages, often of a manual.
_ACTS_WHEN_LOGGED_IN = re.compile(
    r"(?<![a-z])(?:log|sign)[-_]?(?:out|off)(?![a-z])|/(?:delete|destroy|remove|unsubscribe)(?:[/?]|$)",
    re.IGNORECASE,
)


def acts(path_and_query: str, logged_in: bool) -> bool:
    return bool(_ACTS.search(path_and_query) or (logged_in and _ACTS_WHEN_LOGGED_IN.search(path_and_query)))
