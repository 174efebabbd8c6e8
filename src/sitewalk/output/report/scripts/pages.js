// The table of pages, and its twin for every address that the crawl met.

const OUTCOMES = {
  ok: ["Works", "good"],
  redirect: ["Redirects", "notice"],
  broken: ["Broken", "error"],
  unverified: ["Unverified", "warning"],
  skipped: ["Not requested", "muted"],
  pending: ["Not reached", "muted"],
};
const HAS = {
  errors: ["With errors", (page) => page.errors],
  warnings: ["With warnings", (page) => page.warnings],
  own: ["With errors or warnings that are not site-wide", (page) => page.ownErrors || page.ownWarnings],
  none: ["Without errors or warnings", (page) => !page.errors && !page.warnings],
  hidden: ["Not indexable", (page) => !page.indexable],
};

function outcomeBadge(url) {
  const [label, tone] = OUTCOMES[url.outcome];
  return badge(tone, url.status ? `${label} (${url.status})` : label);
}

function findingsColumn() {
  const count = (value, severity) => value > 0 && [badge(severity, counted(value, severity)), " "];
  return {
    id: "findings",
    label: "Findings",
    numeric: true,
    value: (page) => page.errors * 1e10 + page.warnings * 1e5 + page.notices,
    cell: (page) =>
      page.errors || page.warnings
        ? [count(page.errors, "error"), count(page.warnings, "warning")]
        : h("span.quiet", page.notices ? counted(page.notices, "notice") : "none"),
  };
}

function extractedColumn(label, at) {
  const cell = (page) => {
    const [total, [first]] = page.extracted[at];
    const more = total - (first === undefined ? 0 : 1);
    return [h("span.clamp", first), more > 0 && h("span.quiet", `${number(more)} more`)];
  };
  return { id: `field${at}`, label, value: (page) => page.extracted[at][1][0], cell };
}

function pageColumns() {
  return [
    addressColumn("Page"),
    ...site.fields.map(extractedColumn),
    findingsColumn(),
    numericColumn("depth", "Clicks"),
    numericColumn("inlinks", "Links in"),
    numericColumn("words", "Words"),
    numericColumn("size", "Size", bytes),
    numericColumn("time", "Time", duration),
  ];
}

function pageFilter(state) {
  const matches = matcher(state.q);
  const band = site.times.find(([, low]) => `${low}` === state.time);
  const has = Object.hasOwn(HAS, state.has) && HAS[state.has][1];
  const depth = (page) => (page.depth === null ? "none" : `${Math.min(page.depth, site.deepest)}`);
  const texts = (page) => [page.address, readable(page.address), page.title, page.heading, ...page.extracted.flatMap(([, values]) => values)];
  return (page) =>
    (!state.in || page.address.startsWith(state.in)) &&
    (!state.loose || sectionOf(page).prefix === (state.in ?? "")) &&
    (!state.depth || depth(page) === state.depth) &&
    (!band || (page.time >= band[1] && page.time < band[2])) &&
    (!has || has(page)) &&
    matches(() => texts(page));
}

/** What both tables have around them. `controls(draw)` gives the filters. */
function listView(view, { rows, total, nouns, columns, filter, controls }) {
  const [results, count] = [h("div"), h("p.count", { role: "status" })];
  function draw() {
    const kept = rows.filter(filter(here().state));
    const isAll = kept.length === rows.length;
    fill(count, !isAll && `${number(kept.length)} of `, counted(rows.length, ...nouns), " ",
      !isAll && h("a", { href: to(view) }, "Clear filters"));
    fill(results, table(columns, kept));
  }
  draw();
  return [
    title(capitalised(nouns[1])),
    tabs("Tables", [["Pages", to("pages"), view === "pages"], ["All addresses", to("urls"), view === "urls"]]),
    leftOut(rows.length, total, nouns[1], `export FILE ${view}`),
    h("div.filters", controls(draw)),
    count,
    results,
  ];
}

async function pagesView(state) {
  const rows = (await loadUrls()).slice(0, site.pagesListed);
  const clicks = (depth) => (depth === site.deepest ? `${depth} clicks or more` : counted(depth, "click"));
  const depths = Array.from({ length: site.deepest + 1 }, (_, depth) => [depth, clicks(depth)]);
  const whole = { href: to("pages", { ...state, in: null, loose: null, page: null }), title: "Show every section" };
  const controls = (draw) => [
    searchBox("Search pages", draw),
    choice("has", "Findings", [["", "Any findings"], ...Object.entries(HAS).map(([id, [text]]) => [id, text])], draw),
    choice("depth", "Click depth", [["", "Any depth"], ...depths, ["none", "No way in"]], draw),
    choice("time", "Response time", [["", "Any time"], ...site.times.map(([text, low]) => [low, text])], draw),
    (state.in || state.loose) && h("a.chip", whole, `${state.loose ? "Directly in" : "In"} ${readable(state.in ?? "the site")} ×`),
  ];
  return listView("pages", {
    rows, total: site.pageCount, nouns: ["page", "pages"], columns: pageColumns(), filter: pageFilter, controls,
  });
}

function statusColumn(of = (row) => row) {
  const cell = (row) => {
    const url = of(row);
    const why = url.reason !== `HTTP ${url.status}` && url.reason;
    return [outcomeBadge(url), url.redirect ? h("span.line", "to ", linkTo(shortUrl(url.redirect))) : why && h("span.line.quiet", why)];
  };
  return { id: "status", label: "Status", value: (row) => `${OUTCOMES[of(row).outcome][0]} ${of(row).status}`, cell };
}

async function urlsView() {
  const rows = await loadUrls();
  const status = (url) => `${url.status ?? "none"}`;
  const statuses = [...new Set(rows.map(status))].sort().map((code) => [code, code === "none" ? "No code" : code]);
  const outcomes = Object.entries(OUTCOMES).map(([id, [label]]) => [id, label]);
  const filter = (state) => {
    const matches = matcher(state.q);
    return (url) =>
      (!state.outcome || url.outcome === state.outcome) &&
      (!state.status || status(url) === state.status) &&
      (!state.where || Boolean(url.internal) === (state.where === "site")) &&
      matches(() => [url.address, readable(url.address), url.title, url.type, url.reason]);
  };
  const controls = (draw) => [
    searchBox("Search addresses", draw),
    choice("outcome", "Status", [["", "Any status"], ...outcomes], draw),
    choice("status", "HTTP code", [["", "Any code"], ...statuses], draw),
    choice("where", "Site", [["", "Any site"], ["site", "This site"], ["other", "Other sites"]], draw),
  ];
  const columns = [
    addressColumn("Address"),
    statusColumn(),
    textColumn("type", "Type"),
    numericColumn("inlinks", "Links in"),
    numericColumn("size", "Size", bytes),
  ];
  return listView("urls", { rows, total: site.urlCount, nouns: ["address", "addresses"], columns, filter, controls });
}
