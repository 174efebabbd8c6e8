"""Numbers that are derived from the stored links. Nothing is counted while the crawl runs."""
