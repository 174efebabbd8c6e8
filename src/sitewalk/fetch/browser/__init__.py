"""--render: a page that was fetched as usual is opened in Chromium, and read as its scripts leave it.

Chromium has no network. Whatever a page asks for is fetched by the crawl's own fetcher, under the crawl's rules.
"""
