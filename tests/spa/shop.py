"""The data of the shop, as the files that its API would serve."""

import json

PER_PAGE = 10


def api_files(products):
    items = [{"id": n, "name": f"Größe {n}", "price": f"€{n}.50"} for n in range(1, products + 1)]
    listings = [items[first : first + PER_PAGE] for first in range(0, products, PER_PAGE)]
    pages = list(range(1, len(listings) + 1))
    files = {f"api/products/{item['id']}.json": item for item in items}
    files |= {f"api/listings/{n}.json": {"products": listings[n - 1], "pages": pages} for n in pages}
    return {path: json.dumps(data) for path, data in files.items()}
