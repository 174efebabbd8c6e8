"""Where fetching and extraction run: in local processes or on a Dask cluster.

Workers hold no crawl state that matters, so losing one costs only the requests that it was making.
"""
