// What changed since the earlier crawl.

const FACT_NAMES = { redirect_to: "Redirects to", inlinks: "Links in", depth: "Clicks" };

function changeCell({ changes }) {
  const shown = (value) => (typeof value === "boolean" ? (value ? "yes" : "no") : isPresent(value) ? value : "none");
  return changes.map(([name, before, after]) =>
    h("span.line", h("strong", FACT_NAMES[name] ?? capitalised(name)), " ",
      name === "text" ? "was edited" : [h("del", shown(before)), " → ", h("ins", shown(after))]));
}

const CHANGE_COLUMN = { id: "what", label: "What changed", value: (row) => row.changes[0][0], cell: changeCell };
const FINDING_COLUMN = {
  id: "cause",
  label: "Problem",
  value: (row) => row.cause,
  cell: (row) => [badge(row.severity), " ", row.cause, h("span.line.quiet", capitalised(row.detail))],
};
// [label, what it means, the columns after the address]
const KINDS_OF_CHANGE = {
  new: ["New findings", "The earlier crawl did not have these.", [FINDING_COLUMN]],
  fixed: ["Fixed findings", "The earlier crawl had these, and they are gone.", [FINDING_COLUMN]],
  lost: ["Lost addresses", "These used to work, and now neither answer nor redirect to something that does.", [textColumn("now", "Now")]],
  added: ["Added", "Pages that the earlier crawl did not have.", []],
  removed: ["Removed", "No longer reached as pages.", [textColumn("title", "Title"), textColumn("now", "Now")]],
  changed: ["Changed", "Their status, title, heading, description, canonical, indexability or text changed.", [CHANGE_COLUMN]],
  moved: ["Moved", "Pages with many more or fewer links in, or much nearer to or further from the start.", [CHANGE_COLUMN]],
  unchecked: ["Not requested", "Old pages that this crawl did not ask for. A crawl with --urls OLD shows which still answer.", []],
};

async function changesView(state) {
  const [lists] = await Promise.all([loadChanges(), loadUrls()]);
  const kinds = Object.keys(KINDS_OF_CHANGE);
  const notes = [...document.querySelectorAll(".comparison")].map((note) => h("p.note.warning", note.textContent));
  const heading = title("Changes", h("p", `${byId("since").textContent}. Pages are matched by their paths.`));
  const first = kinds.find((kind) => lists[kind].total);
  if (!first) return [heading, notes, h("div.card", empty("No changes."))];
  const shown = kinds.includes(state.show) ? state.show : first;
  const [{ rows, total }, [, meaning, columns]] = [lists[shown], KINDS_OF_CHANGE[shown]];
  const tab = (kind) => [
    [KINDS_OF_CHANGE[kind][0], " ", h("small", number(lists[kind].total))], to("changes", { show: kind }), kind === shown,
  ];
  const results = h("div");
  function draw() {
    const matches = matcher(here().state.q);
    const kept = rows.filter((row) => matches(() => Object.values(row).flat(2)));
    fill(results, table([addressColumn("Page"), ...columns], kept, { none: "None." }));
  }
  draw();
  return [
    heading,
    notes,
    tabs("Kinds of change", kinds.map(tab)),
    h("p.count", meaning),
    leftOut(rows.length, total, "changes of this kind", "diff OLD FILE --format json"),
    rows.length > 10 && h("div.filters", searchBox("Search changes", draw)),
    results,
  ];
}
