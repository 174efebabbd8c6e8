"""A body becomes facts and links. No I/O happens here, and only this package knows the parsers."""
