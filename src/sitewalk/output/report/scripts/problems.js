// The list of problems by cause, and the view of one cause.

const SEVERITIES = {
  error: ["Errors", "Broken for visitors or search engines"],
  warning: ["Warnings", "Working, but worth fixing"],
  notice: ["Notices", "Good to know, and perhaps intended"],
};
const CAUSES_AT_FIRST = 4;

function newBadge(cause) {
  return cause.new > 0 && badge("new", cause.new === cause.occurrences ? "new" : `${number(cause.new)} new`);
}

function causeItem(cause) {
  const subject = h("span.subject", cause.subject || "See where");
  const extent = h("span.extent", cause.extent, " ", newBadge(cause));
  return h("li", h("a", { href: to("problem", { id: cause.id }) }, subject, extent));
}

function checkGroup([id, severity, total], state) {
  const check = site.checks[id];
  const matches = matcher(state.q);
  const listed = site.causes.filter((cause) => cause.check === id && cause.severity === severity);
  const causes = listed.filter((cause) => matches(() => [id, check.title, cause.subject]));
  if (!causes.length || (state.check && state.check !== id)) return null;
  const shown = state.check ? causes : causes.slice(0, CAUSES_AT_FIRST);
  const all = { href: to("problems", { ...state, check: id, severity }) };
  return h(
    "li.group",
    h("div.advice", h("h3", check.title, " ", badge(severity)), h("p", check.why), h("p", h("strong", "To fix: "), check.fix)),
    h(
      "div",
      h("ul.causes", shown.map(causeItem)),
      shown.length < causes.length && h("a.more", all, `Show all ${number(causes.length)}`),
      leftOut(listed.length, total, "problems of this kind", "export FILE findings"),
    ),
  );
}

function problemsView() {
  const results = h("div");
  function draw() {
    const { state } = here();
    const sections = Object.entries(SEVERITIES).map(([severity, [heading, meaning]]) => {
      if (state.severity && state.severity !== severity) return null;
      const groups = site.groups.filter((group) => group[1] === severity);
      const items = groups.map((group) => checkGroup(group, state)).filter(Boolean);
      return items.length > 0 && section(heading, meaning, h("ul.card", items));
    });
    const none = site.causes.length ? "No problem matches." : "No problems were found.";
    fill(results, sections.some(Boolean) ? sections : h("div.card", empty(none)));
  }
  draw();
  const severities = Object.entries(SEVERITIES).map(([id, [heading]]) => [id, heading]);
  const kinds = Object.entries(site.checks).map(([id, check]) => [id, check.title]);
  return [
    title("Problems", h("p", "Grouped by cause, worst first. One change usually fixes every occurrence of a cause.")),
    h(
      "div.filters",
      searchBox("Search problems", draw),
      choice("severity", "Severity", [["", "Any severity"], ...severities], draw),
      choice("check", "Kind", [["", "Any kind"], ...kinds], draw),
    ),
    results,
  ];
}

function inPlainWords(detail) {
  const code = /^HTTP (\d{3})$/.exec(detail)?.[1];
  const meaning = { 403: "Access refused", 404: "Not found", 410: "Removed" }[code] ?? (code >= 500 && "Server error");
  return meaning ? `${meaning} (${detail})` : capitalised(detail);
}

/** What the page says at that place, and what is wrong with it. */
function findingCell(finding) {
  const { href, text, detail, target, suggestion } = finding;
  const isElsewhere = target && target !== href && target !== finding.address;
  return [
    (href || text) && h("span.line", text && h("q", text), " ", href && h("code", href)),
    h("span.line", inPlainWords(detail), isElsewhere && [" · ", linkTo(target)]),
    suggestion && h("span.line", "Probably meant: ", h("span.better", suggestion)),
  ];
}

async function problemView(state) {
  const cause = site.causes.find(({ id }) => `${id}` === state.id);
  if (!cause) return notFound();
  const check = site.checks[cause.check];
  const findings = (await loadFindings()).get(cause);
  const columns = [
    addressColumn("Page"),
    { id: "detail", label: "What is wrong", value: (row) => row.href ?? row.detail, cell: findingCell },
    findings.some((finding) => finding.line) && numericColumn("line", "Line"),
  ].filter(Boolean);
  const results = h("div");
  function draw() {
    const matches = matcher(here().state.q);
    const texts = (row) => [readable(row.address), byAddress.get(row.address)?.title, row.href, row.text, row.detail];
    fill(results, table(columns, findings.filter((row) => matches(() => texts(row)))));
  }
  draw();
  return [
    h("a.back", { href: to("problems") }, "All problems"),
    title(
      check.title,
      cause.subject && h("p.subject", cause.subject),
      h("p", badge(cause.severity), ` ${capitalised(cause.extent)} `, newBadge(cause), " · ", h("code", cause.check)),
    ),
    h(
      "div.pair",
      h("div.card.padded", h("h2", "Why it matters"), h("p", check.why)),
      h(
        "div.card.padded",
        h("h2", "How to fix it"),
        h("p", check.fix),
        cause.suggestion && h("p", "Probably meant: ", h("span.better", cause.suggestion)),
        cause.everywhere && h("p", "It is on most pages, so look for it in a template that they share."),
      ),
    ),
    section(
      "Where it occurs",
      counted(cause.occurrences, "time"),
      leftOut(findings.length, cause.occurrences, "occurrences", "export FILE findings"),
      findings.length > 10 && h("div.filters", searchBox("Search occurrences", draw)),
      results,
    ),
  ];
}
