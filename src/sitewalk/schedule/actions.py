"""The one list of links that do something when requested. --follow-actions overrides it."""

import re

_IN_THE_QUERY = re.compile(
    r"""
      [?&;](?:add[-_]?to[-_]?(?:cart|basket|bag|wishlist|compare)|remove[-_]item|undo_item|empty[-_]cart
             |replytocom|_wpnonce|oldid|veaction)=
    | [?&;](?:action|do|act|op|task)=(?:add|buy|edit|delete|remove|trash|submit|purge|history|(?:un)?watch
             |(?:un)?protect|rollback|revert|vote|(?:un)?subscribe|like|flag|reply|markpatrolled)
      (?:[-_]\w+|tocart)?(?:[&;]|$)
    | index\.php\?(?=(?:[^&]*&)*title=)(?:[^&]*&)*(?:action|diff)=(?!view\b)  # MediaWiki
    | /(?:cart|basket|wishlist)(?:/|%2F)(?:add|change|update|remove|delete|clear)(?:\.js)?/?[?&]
    | \?route=\w+/(?:cart|wishlist)/(?:add|remove)
    | /(?:cart|basket)(?:\.php)?/?\?(?:[^&]*&)*(?:a=)?(?:add|delete|remove)(?:[=&]|$)
    | /add[-_]?to[-_]?(?:cart|basket)/?\?
    | /(?:delete|remove)\.(?:php|aspx?|jsp)\?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_IN_THE_PATH = re.compile(
    r"""
      ^(?:/(?:[a-z]{2}|shop|store|checkout))*/(?:cart|basket|wishlist)/(?:add|change|update|remove|delete|clear)
      (?:\.js)?(?:[/?]|$)
    | /(?:add[-_]?to[-_]?(?:cart|basket)|cart/(?:add|remove))/\d
    | ^/cdn-cgi/ | /(?:xmlrpc|wp-trackback)\.php(?:\?|$) | ./trackback/$
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PATH_WORDS = re.compile("cart|basket|wishlist|cdn-cgi|xmlrpc|trackback")  # a quick look first
# These matter only to someone who is logged in. To anyone else they are pages, often of a manual.
_WHEN_LOGGED_IN = re.compile(
    r"(?:(?<![A-Za-z])(?i:log|sign)|Log|Sign|(?<=user)log|(?<=do)log)[-_]?(?i:out|off)(?![a-z])"
    r"|(?i:/(?:delete|destroy|remove|unsubscribe)(?:\.\w+)?(?:[/?]|$))"
)


def acts(path_and_query: str, logged_in: bool) -> bool:
    return bool(
        ("?" in path_and_query and _IN_THE_QUERY.search(path_and_query))
        or (_PATH_WORDS.search(path_and_query.lower()) and _IN_THE_PATH.search(path_and_query))
        or (logged_in and _WHEN_LOGGED_IN.search(path_and_query))
    )
