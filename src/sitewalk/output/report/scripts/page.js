// The view of one page, or of any other address: facts, click path, findings, and links in and out.

const SHORT_TABLE = 10;

function factList(facts) {
  const known = facts.filter(([, value]) => isPresent(value));
  return h("dl", known.map(([label, value]) => [h("dt", label), h("dd", value)]));
}

function wordsOf(page) {
  const orNone = (text) => text || h("span.quiet", "none");
  return [
    ["Title", orNone(page.title)],
    ["Heading", orNone(page.heading)],
    ["Description", orNone(page.description)],
    ["First paragraph", page.paragraph],
    ["Language", page.lang],
    ["Canonical", page.canonical && linkTo(shortUrl(page.canonical))],
    ["File", page.file],
  ];
}

function numbersOf(url, urls) {
  const end = urls[url.end];
  const from = url.linkers > 0 && `, from ${counted(url.linkers, url.isPage ? "other page" : "page")}`;
  return [
    ["Status", outcomeBadge(url)],
    ["Reason", url.reason],
    ["Redirects to", url.redirect && linkTo(shortUrl(url.redirect))],
    [url.redirect ? "Ends at" : "Same page as", end && end.address !== shortUrl(url.redirect ?? "") && linkTo(end.address)],
    ["Type", !url.isPage && url.type],
    ["Links in", [number(url.inlinks), from]],
    ["Outside menus", url.isPage && counted(url.contentInlinks, "link in", "links in")],
    ["PageRank", url.isPage && `${(url.pagerank * site.pageCount).toFixed(2)} × the average page`],
    ["Search engines", url.isPage && (url.indexable ? "May index it" : "Will not index it")],
    ["Words", url.isPage && number(url.words)],
    ["Size", url.size !== null && bytes(url.size)],
    ["Response time", url.isPage && duration(url.time)],
  ];
}

function extractedOf(page) {
  return page.extracted.map(([total, values], at) => {
    const more = total > values.length && `${number(total - values.length)} more: sitewalk export FILE pages`;
    const remark = total ? more : "no match";
    return [site.fields[at], [values.map((value) => h("span.line", value)), remark && h("span.quiet", remark)]];
  });
}

function clickPath(url, urls) {
  if (url.depth === null) return empty("No clicks lead here from the start page.");
  const steps = [url];
  while (steps[0] && steps[0].via !== null && steps.length <= url.depth) steps.unshift(urls[steps[0].via]);
  const step = (stop) =>
    stop ? h("li", namedLinkTo(stop.address)) : h("li.quiet", "Pages that this report leaves out");
  return h("ol.path", steps.map(step));
}

function findingsOn(url, findings) {
  const rows = [...findings.values()].flatMap((list) => list.filter(({ address }) => address === url.address));
  const total = url.errors + url.warnings + url.notices;
  const problem = ({ cause }) => [
    badge(cause.severity), " ", h("a", { href: to("problem", { id: cause.id }) }, site.checks[cause.check].title),
  ];
  const columns = [
    { id: "problem", label: "Problem", value: (row) => `${row.cause.id}`, cell: problem },
    { id: "detail", label: "What is wrong", value: (row) => row.detail, cell: findingCell },
    numericColumn("line", "Line"),
  ];
  const none = total ? "None of them is listed." : "Nothing was found on this page.";
  return (url.isPage || total > 0) && section(
    "Findings",
    counted(total, "finding"),
    leftOut(rows.length, total, "findings here", "show FILE URL"),
    table(columns, rows, { name: "findings", size: SHORT_TABLE, none }),
  );
}

/** A row without links stands for another kind of reference, such as an image or a script. */
function linkColumns(label) {
  const count = (value) => (value ? number(value) : h("span.quiet", "in the markup"));
  return [addressColumn(label), textColumn("text", "Link text"), numericColumn("count", "Links", count)];
}

const linksFirst = (rows) => rows.sort((a, b) => !a.count - !b.count);

function linksIn(url, urls, links) {
  // Links to a page's redirects and other spellings are links to the page.
  const aliases = url.isPage ? urls.filter(({ end }) => end === url.place) : [];
  const places = new Set([url, ...aliases].map(({ place }) => place));
  const rows = [];
  for (const { source, targets, counts, texts } of links) {
    let row;
    for (let at = 0; at < targets.length; at++) {
      if (!places.has(targets[at])) continue;
      if (!row) rows.push((row = { address: urls[source].address, count: 0, text: "" }));
      row.count += counts[at];
      row.text ||= texts[at];
    }
  }
  const linkers = rows.filter((row) => row.count && row.address !== url.address).length;
  const none = url.linkers ? "None of them is listed." : "No page links here.";
  return section(
    "Links in",
    counted(url.inlinks, "link"),
    leftOut(linkers, url.linkers, "pages that link here", "export FILE links"),
    table(linkColumns("From"), linksFirst(rows), { name: "in", size: SHORT_TABLE, none }),
  );
}

function linksOut(url, urls, links) {
  const own = links.find(({ source }) => source === url.place);
  if (!own) return null;
  const rows = own.targets.map((place, at) => {
    return { url: urls[place], address: urls[place].address, count: own.counts[at], text: own.texts[at] };
  });
  const columns = linkColumns("To").toSpliced(2, 0, statusColumn((row) => row.url));
  const none = own.total ? "None of them is listed." : "It links to nothing.";
  return section(
    "Links out",
    counted(own.total, "address", "addresses"),
    leftOut(rows.length, own.total, "addresses that it names", "export FILE links"),
    table(columns, linksFirst(rows), { name: "out", size: SHORT_TABLE, none }),
  );
}

async function pageView(state) {
  const [urls, findings, links] = await Promise.all([loadUrls(), loadFindings(), loadLinks()]);
  const url = byAddress.get(shortUrl(state.url ?? ""));
  if (!url) return notFound();
  const card = (heading, content) => h("div.card.padded", h("h2", heading), content);
  const clicks = url.depth === null ? "" : ` (${counted(url.depth, "click")})`;
  const path = card(`Shortest way here${clicks}`, clickPath(url, urls));
  const facts = card("Facts", factList(numbersOf(url, urls)));
  const whole = readable(wholeUrl(url.address));
  return [
    h("a.back", { href: to(url.isPage ? "pages" : "urls") }, url.isPage ? "All pages" : "All addresses"),
    title(url.title || readable(url.address), h("p.url", linkOut(url.address, whole) || readable(url.address))),
    h("div.pair", facts, url.isPage ? card("What it says", factList(wordsOf(url))) : path),
    url.isPage && h("div.pair", path, site.fields.length > 0 && card("Extracted fields", factList(extractedOf(url)))),
    findingsOn(url, findings),
    linksIn(url, urls, links),
    linksOut(url, urls, links),
  ];
}
