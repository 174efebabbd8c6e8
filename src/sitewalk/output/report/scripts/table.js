// A table that sorts and pages. Only one page of rows is ever in the document, so its length costs nothing.

const COLLATOR = new Intl.Collator("en", { numeric: true });

/**
 * A column is {id, label, value(row), cell(row), numeric}: it sorts by `value`, and shows that if it has no
 * `cell`. `name` keeps the states of several tables in one view apart.
 */
function table(columns, rows, { name = "", size = 50, none = "Nothing matches." } = {}) {
  if (!rows.length) return h("div.card", empty(none));
  const [sortKey, pageKey] = name ? [`${name}-sort`, `${name}-page`] : ["sort", "page"];
  const holder = h("div.card.table");
  const last = Math.ceil(rows.length / size);
  let order = here().state[sortKey] ?? "";
  let page = Math.min(last, Math.max(1, parseInt(here().state[pageKey]) || 1));
  let sorted = sortedBy(columns, order, rows);

  function update(control) {
    remember({ [sortKey]: order, [pageKey]: page > 1 && page });
    const scrolled = holder.firstChild.scrollLeft;
    draw();
    holder.firstChild.scrollLeft = scrolled;
    holder.querySelector(`[data-control="${control}"]`).focus({ preventScroll: true });
    if (holder.getBoundingClientRect().top < 0) holder.scrollIntoView();
  }

  function header(column) {
    const direction = order === column.id ? "ascending" : order === `-${column.id}` && "descending";
    const click = () => {
      const descending = direction ? direction === "ascending" : column.numeric;
      [order, page] = [descending ? `-${column.id}` : column.id, 1];
      sorted = sortedBy(columns, order, rows);
      update(column.id);
    };
    const button = h("button", { type: "button", "data-control": column.id, click }, column.label);
    return h("th", { scope: "col", "aria-sort": direction, class: column.numeric && "numeric" }, button);
  }

  function turn(label, target) {
    const isOff = target < 1 || target > last;
    const click = () => {
      if (isOff) return;
      page = target;
      update(label);
    };
    // Not `disabled`, which would drop the keyboard's focus at the last page.
    return h("button", { type: "button", "data-control": label, "aria-disabled": isOff, click }, label);
  }

  function cell(column, row) {
    const content = column.cell ? column.cell(row) : column.numeric ? number(column.value(row)) : column.value(row);
    return h("td", { class: column.numeric && "numeric", "data-label": column.label }, content);
  }

  function draw() {
    const start = (page - 1) * size;
    const shown = sorted.slice(start, start + size);
    const body = shown.map((row) => h("tr", columns.map((column) => cell(column, row))));
    const range = `${number(start + 1)}–${number(start + shown.length)} of ${number(rows.length)}`;
    fill(
      holder,
      h("div.scroll", h("table", h("thead", h("tr", columns.map(header))), h("tbody", body))),
      last > 1 && h("div.pager", h("span", range), turn("Previous", page - 1), turn("Next", page + 1)),
    );
  }

  draw();
  return holder;
}

/** Rows without a value come last, whichever the direction. */
function sortedBy(columns, order, rows) {
  const column = columns.find(({ id }) => id === order.replace(/^-/, ""));
  if (!column) return rows;
  const sign = order.startsWith("-") ? -1 : 1;
  const compare = column.numeric ? (a, b) => a - b : COLLATOR.compare;
  const pairs = rows.map((row) => [column.value(row), row]);
  const known = pairs.filter(([value]) => isPresent(value)).sort(([a], [b]) => sign * compare(a, b));
  return [...known, ...pairs.filter(([value]) => !isPresent(value))].map(([, row]) => row);
}

function numericColumn(id, label, format = number) {
  return { id, label, numeric: true, value: (row) => row[id], cell: (row) => format(row[id]) };
}

function textColumn(id, label) {
  return { id, label, value: (row) => row[id] };
}

/** The row's address, under its title if it has one. */
function addressColumn(label) {
  return { id: "address", label, value: (row) => row.address, cell: (row) => namedLinkTo(row.address) };
}
