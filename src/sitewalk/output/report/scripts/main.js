// Shows the view that the address names, and looks after scrolling, focus and the theme.

const VIEWS = new Map(Object.entries({
  overview: drawOverviewMap,
  problems: problemsView,
  problem: problemView,
  map: mapView,
  pages: pagesView,
  urls: urlsView,
  page: pageView,
  changes: byId("data-changes") ? changesView : notFound,
}));
const REPORT_TITLE = document.title;
const scrolledTo = new Map(); // by history entry
let entry;
let latest = 0;

function notFound() {
  const why = "The link may be mistyped, or belong to another report, or name something that this one leaves out.";
  return title("This report has no such view", h("p", why, " ", h("a", { href: to("overview") }, "Go to the overview")));
}

async function contentOf(view, state) {
  try {
    await loadSite();
    return await (VIEWS.get(view) ?? notFound)(state);
  } catch (error) {
    console.error(error);
    return title("This view cannot be shown", h("p", "The file may be incomplete, or the browser too old."));
  }
}

async function show(event) {
  const turn = ++latest;
  const { view, state } = here();
  scrolledTo.set(entry, scrollY);
  if (!history.state) history.replaceState(Math.random(), "");
  entry = history.state;
  byId("main").setAttribute("aria-busy", true);
  const content = await contentOf(view, state);
  if (turn !== latest) return; // the reader has moved on meanwhile
  const isOverview = view === "overview";
  byId("overview").hidden = !isOverview;
  byId("view").hidden = isOverview;
  byId("reminder")?.toggleAttribute("hidden", isOverview);
  fill(byId("view"), !isOverview && content);
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.dataset.views.split(" ").includes(view) ? "page" : null;
  }
  const heading = byId(isOverview ? "overview" : "view").querySelector("h1");
  document.title = isOverview ? REPORT_TITLE : `${heading.textContent} · ${REPORT_TITLE}`;
  if (event) {
    heading.focus({ preventScroll: true }); // so that a screen reader announces the view
    scrollTo(0, scrolledTo.get(entry) ?? 0);
  }
  byId("main").setAttribute("aria-busy", false);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", show);

addEventListener("click", (event) => {
  const href = event.target.closest("a")?.getAttribute("href");
  if (!/^#\w/.test(href)) return;
  event.preventDefault(); // a jump within the view must not replace its address
  byId(href.slice(1)).focus();
});

addEventListener("keydown", (event) => {
  const search = document.querySelector("#view input[type=search]");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || !search || event.target.matches("input, select")) return;
  event.preventDefault();
  search.focus();
});

byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});

show();
