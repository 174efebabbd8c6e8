"""A stored crawl, shown or written out. Whatever the site said stays plain text in each of these."""
