// A view and all of its state live in the address, as #/view?name=value, so Back works and links can be shared.

function here() {
  const [, view, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash);
  return { view: view || "overview", state: Object.fromEntries(new URLSearchParams(query)) };
}

function to(view, state = {}) {
  const query = new URLSearchParams(Object.entries(state).filter(([, value]) => isPresent(value)));
  const readable = query.toString().replaceAll("%2F", "/");
  return `#/${view === "overview" ? "" : view}${readable && `?${readable}`}`;
}

/** Changes the state in place: Back should not step through every letter typed. */
function remember(changes) {
  const { view, state } = here();
  try {
    history.replaceState(history.state, "", to(view, { ...state, ...changes }));
  } catch {
    // Browsers limit how often this may be done. The next change will be kept.
  }
}

function searchBox(label, changed) {
  const input = (event) => {
    remember({ q: event.target.value, page: null });
    changed();
  };
  return h("input", { type: "search", "aria-label": label, placeholder: label, value: here().state.q, input });
}

/** A drop-down for one name of the state. `options` are [value, label]. */
function choice(name, label, options, changed) {
  const change = (event) => {
    remember({ [name]: event.target.value, page: null });
    changed();
  };
  const current = here().state[name] ?? "";
  const option = ([value, text]) => Object.assign(new Option(text, value), { selected: `${value}` === current });
  return h("select", { "aria-label": label, change }, options.map(option));
}

function tabs(label, entries) {
  const tab = ([text, href, isCurrent]) => h("a", { href, "aria-current": isCurrent && "page" }, text);
  return h("nav.tabs", { "aria-label": label }, entries.map(tab));
}
