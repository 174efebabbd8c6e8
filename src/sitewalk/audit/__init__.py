"""Turns a stored crawl into findings, grouped by cause. It reads nothing but the crawl file."""
