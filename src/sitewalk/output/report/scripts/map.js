// The map of sections: a treemap, sized by pages and coloured by problems.

const MOST_PAGE_TILES = 120;
const SMALLEST_TILE = 1800; // square pixels; what would be smaller shares one tile
const LARGEST_INNER_TILE = 30_000;
const HEADER = 24;

/** The sections that hold this address, from the whole site inwards. */
function trailTo(address) {
  const trail = [site.sections];
  for (let next; (next = trail.at(-1).children.find(({ prefix }) => address.startsWith(prefix))); ) trail.push(next);
  return trail;
}

const sectionOf = (page) => (page.section ??= trailTo(page.address).at(-1));

function nameWithin(parent, { prefix }) {
  const name = readable(prefix.slice(parent.prefix.length));
  return prefix.endsWith("/") ? name : `${name}…`;
}

const added = (parts) => parts.reduce((sum, { counts }) => sum.map((n, at) => n + counts[at]), [0, 0, 0, 0, 0]);

/** A section's subsections and its own pages, largest first. `counts` are those of a section. */
function partsOf(section, pages, colour) {
  const parts = section.children.map((child) => ({
    name: nameWithin(section, child), counts: child.counts, section: child, href: to("map", { in: child.prefix, colour }),
  }));
  const inChildren = added(parts);
  const counts = section.counts.map((count, at) => count - inChildren[at]);
  const loose = counts[0] <= MOST_PAGE_TILES ? pages.filter((page) => sectionOf(page) === section) : [];
  if (loose.length === counts[0]) {
    for (const page of loose) {
      const marks = [1, page.errors, page.warnings && !page.errors, page.ownErrors, page.ownWarnings && !page.ownErrors];
      const name = readable(page.address.slice(section.prefix.length)) || "(front page)";
      parts.push({ name, counts: marks.map((mark) => Number(Boolean(mark))), href: to("page", { url: page.address }) });
    }
  } else {
    const name = parts.length ? "Other pages" : "Pages";
    parts.push({ name, counts, isLoose: true, href: to("pages", { in: section.prefix, loose: 1 }) });
  }
  return parts.sort((a, b) => b.counts[0] - a.counts[0]);
}

/** Large subsections give way to their own parts. One big tile would not show where in it the problems are. */
function finerPartsOf(section, pages, colour, mostPages) {
  const split = (part) => {
    if (part.counts[0] <= mostPages || !part.section?.children.length) return [part];
    const inner = finerPartsOf(part.section, pages, colour, mostPages);
    return inner.map((each) => ({ ...each, name: part.name + (each.isLoose ? "" : each.name), isLoose: false }));
  };
  return partsOf(section, pages, colour).flatMap(split).sort((a, b) => b.counts[0] - a.counts[0]);
}

function withoutSpecks(parts, pixelsPerPage, smallest, href) {
  const specks = parts.filter((part) => part.counts[0] * pixelsPerPage < smallest);
  if (specks.length < 2) return parts;
  return [...parts.slice(0, -specks.length), { name: `${number(specks.length)} smaller`, counts: added(specks), href }];
}

/** [pages with errors, pages with only warnings] */
const troubled = ({ counts }, colour) => (colour === "all" ? counts.slice(1, 3) : counts.slice(3));

function shade(part, colour) {
  const [errors, warnings] = troubled(part, colour);
  const share = (errors || warnings) / part.counts[0];
  return share ? `${errors ? "errors" : "warnings"}-${share < 0.1 ? 1 : share < 0.5 ? 2 : 3}` : "clean";
}

function described(part, colour) {
  const [errors, warnings] = troubled(part, colour);
  const found = [errors && `${number(errors)} with errors`, warnings && `${number(warnings)} with warnings`];
  return [counted(part.counts[0], "page"), ...found.filter(Boolean)].join(", ");
}

function tiles(section, pages, colour, width, height) {
  const pixelsPerPage = (width * height) / section.counts[0];
  const rest = to("pages", { in: section.prefix });
  const top = withoutSpecks(partsOf(section, pages, colour), pixelsPerPage, SMALLEST_TILE, rest);
  const lay = (parts, x, y, gap) => {
    const root = d3.hierarchy({ children: parts }).sum((part) => part.counts?.[0] ?? 0);
    return d3.treemap().tile(d3.treemapSquarify.ratio(1.3)).size([x, y]).paddingInner(gap).round(true)(root).children;
  };
  const placed = (element, { x0, x1, y0, y1 }, down = 0) => {
    Object.assign(element.style, { left: `${x0}px`, top: `${y0 + down}px`, width: `${x1 - x0}px`, height: `${y1 - y0}px` });
    return element;
  };
  // Inner tiles are a shortcut for the mouse. The keyboard reaches them by opening their section.
  const tile = ({ data: part, x0, x1, y0, y1 }, tabindex) => {
    const label = `${part.name}: ${described(part, colour)}`;
    const fits = x1 - x0 > 44 && y1 - y0 > 20;
    // Where a path would be cut short, its end says more than its beginning.
    const name = part.name.length * 7 > x1 - x0 ? part.name.replace(/^.+\/(?=.)/, "") : part.name;
    const hasCount = fits && y1 - y0 > 42 && x1 - x0 > 70 && part.counts[0] > 1;
    return h(`a.tile.${shade(part, colour)}`, { href: part.href, title: label, "aria-label": label, tabindex },
      fits && h("span", name), hasCount && h("small", counted(part.counts[0], "page")));
  };
  return lay(top, width, height, 4).map((node) => {
    const [part, wide, high] = [node.data, node.x1 - node.x0, node.y1 - node.y0];
    if (!part.section?.children.length || wide < 110 || high < 90) return placed(tile(node), node);
    const finer = finerPartsOf(part.section, pages, colour, LARGEST_INNER_TILE / pixelsPerPage);
    const inner = withoutSpecks(finer, pixelsPerPage, SMALLEST_TILE, part.href);
    const label = `${part.name}: ${described(part, colour)}`;
    const head = h("a.head", { href: part.href, title: label, "aria-label": label },
      h("span", part.name), h("small", number(part.counts[0])));
    const children = lay(inner, wide, high - HEADER, 1).map((child) => placed(tile(child, -1), child, HEADER));
    return placed(h("div.block", head, children), node);
  });
}

function legend(colour) {
  const key = (text, ...shades) => h("span", shades.map((name) => h(`i.${name}`)), text);
  const hasHidden = colour !== "all" && siteWideCauses().length > 0;
  return h(
    "div.legend",
    key(hasHidden ? "Only site-wide problems" : "No errors or warnings", "clean"),
    key("Warnings", "warnings-1", "warnings-2", "warnings-3"),
    key("Errors", "errors-1", "errors-2", "errors-3"),
    h("span", "Shades: under a tenth, under half, half or more of the pages"),
  );
}

const siteWideCauses = () => site.causes.filter((cause) => cause.everywhere && cause.severity !== "notice");

/** A cause that is on every page would paint the whole map one colour, so it starts out hidden. */
function siteWideNote(section, colour) {
  const count = siteWideCauses().length;
  const [isShown, problems] = [colour === "all", counted(count, "site-wide problem")];
  const href = to("map", { in: section !== site.sections && section.prefix, colour: !isShown && "all" });
  const words = isShown ? `Colours include ${problems}. ` : `Colours leave out ${problems}, to show where the others are. `;
  return count > 0 && h("p.aside", words, h("a", { href }, isShown ? "Leave out" : "Include"));
}

function treemap(section, pages, colour) {
  const area = h("div.treemap", { role: "group", "aria-label": "Map of sections" });
  let drawn = "";
  new ResizeObserver(() => {
    const { clientWidth: width, clientHeight: height } = area;
    if (!width || drawn === `${width} ${height}`) return;
    drawn = `${width} ${height}`;
    fill(area, tiles(section, pages, colour, width, height));
  }).observe(area);
  return [h("div.card.map", area, legend(colour)), siteWideNote(section, colour)];
}

const drawOverviewMap = once(async () => {
  if (!site.pageCount) return;
  const pages = (await loadUrls()).slice(0, site.pagesListed);
  const heading = h("div.heading", h("h2", "Where the problems are"), h("a", { href: to("map") }, "Open the map"));
  fill(byId("overview-map"), heading, treemap(site.sections, pages));
});

async function mapView({ in: prefix = "", colour }) {
  if (!site.pageCount) return [title("Map"), h("div.card", empty("The crawl found no pages."))];
  const pages = (await loadUrls()).slice(0, site.pagesListed);
  const trail = trailTo(prefix);
  const current = trail.at(-1);
  const crumb = (stop, at) => {
    const name = at ? nameWithin(trail[at - 1], stop) : "Whole site";
    const href = to("map", { in: at > 0 && stop.prefix, colour });
    return h("a", { href, "aria-current": stop === current && "page" }, name);
  };
  const columns = [
    { id: "name", label: "Section or page", value: (part) => part.name, cell: (part) => h("a.url", { href: part.href }, part.name) },
    { id: "pages", label: "Pages", numeric: true, value: (part) => part.counts[0] },
    { id: "errors", label: "With errors", numeric: true, value: (part) => troubled(part, colour)[0] },
    { id: "warnings", label: "With warnings only", numeric: true, value: (part) => troubled(part, colour)[1] },
  ];
  const list = h("a", { href: to("pages", { in: current.prefix }) }, `List ${counted(current.counts[0], "page")}`);
  return [
    title("Map", h("p", "Each box is a section, as large as its number of pages. Open one to look inside.")),
    h("div.heading", h("nav.crumbs", { "aria-label": "Sections" }, trail.map(crumb)), list),
    treemap(current, pages, colour),
    section("In this section", null, table(columns, partsOf(current, pages, colour), { size: 20 })),
  ];
}
