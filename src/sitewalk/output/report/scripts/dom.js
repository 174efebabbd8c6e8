// Building blocks. Strings only ever become text nodes, so nothing that a site wrote can become markup.

/** h("a.big", {href}, "text", node, [more]). Attributes and children that are null or false are skipped. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (isPresent(value)) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

const isPresent = (value) => value !== null && value !== undefined && value !== false && value !== "";
const byId = (id) => document.getElementById(id);
const NUMBERS = new Intl.NumberFormat("en");
const number = (value) => (isPresent(value) ? NUMBERS.format(value) : "–");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const badge = (tone, text = tone) => h(`span.badge.${tone}`, text);
const empty = (text) => h("p.empty", text);

function bytes(size) {
  if (!isPresent(size)) return "–";
  if (size < 1000) return `${size} B`;
  return size < 999_500 ? `${Math.round(size / 1000)} kB` : `${(size / 1e6).toFixed(1)} MB`;
}

function duration(ms) {
  return ms < 1000 ? `${ms || "<1"} ms` : `${(ms / 1000).toFixed(1)} s`;
}

function title(text, ...below) {
  return h("div.title", h("h1", { tabindex: -1 }, text), below);
}

function section(heading, remark, ...content) {
  return h("section", h("div.heading", h("h2", heading), remark && h("span", remark)), content);
}

/** Says that a list is cut short, and where the rest is. Nothing if it is whole. */
function leftOut(listed, total, what, command) {
  const words = `This report lists ${number(listed)} of the ${number(total)} ${what}. For all of them: `;
  return listed < total && h("p.note", words, h("code", `sitewalk ${command}`));
}

/** A test for rows that hold every word of the query, in any letter case. */
function matcher(query) {
  const words = (query ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  return (texts) => {
    if (!words.length) return true;
    const text = texts().join("\n").toLowerCase();
    return words.every((word) => text.includes(word));
  };
}
