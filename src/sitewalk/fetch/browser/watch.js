// Runs in each page before its own scripts. It tells when the page has settled, and reads it out.
(() => {
  // Refused by the lack of a network too, but a page copes better when it sees no such feature.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"]) {
    delete window[name];
  }
  delete Navigator.prototype.serviceWorker;
  if (window !== top) return;

  const SHORT_TIMER = 1000;
  const LONGEST_CHAIN = 10; // timers that keep setting timers are a clock or an animation
  const QUIET = 20;
  const { setTimeout, requestAnimationFrame, requestIdleCallback } = window;
  const firstAddress = location.href.split("#")[0];
  const pending = new Set();
  const shadowRoots = [];
  let changes = 0;
  let depth = 0;
  let destination = null;
  let over = false;

  // The tab is reused, and no page may see what an earlier one left in it.
  window.name = "";
  try {
    sessionStorage.clear();
  } catch {} // a blank page has none
  history.back = history.forward = history.go = () => {};
  for (const type of ["beforeunload", "pagehide", "unload", "visibilitychange"]) {
    addEventListener(type, (event) => event.stopImmediatePropagation(), true);
  }

  window.navigation?.addEventListener("navigate", (event) => {
    if (event.destination.sameDocument || over) return;
    event.preventDefault();
    if (!event.formData) destination ??= event.destination.url;
  });
  window.open = () => null;

  function track(start, stop, family) {
    const [nativeStart, nativeStop] = [window[start], window[stop]];
    window[start] = (callback, ...rest) => {
      if (typeof callback !== "function") return nativeStart(callback, ...rest);
      const level = depth + 1;
      const run = (...values) => {
        if (over) return;
        if (pending.delete(family + id)) changes++;
        depth = level;
        try {
          callback.apply(window, values);
        } finally {
          depth = 0;
        }
      };
      const id = nativeStart(run, ...rest);
      if (level <= LONGEST_CHAIN && !(rest[0] > SHORT_TIMER)) pending.add(family + id);
      return id;
    };
    window[stop] = (id) => {
      pending.delete(family + id);
      nativeStop(id);
    };
  }
  track("setTimeout", "clearTimeout", "timer");
  track("setInterval", "clearInterval", "timer"); // only its first round is waited for
  track("requestAnimationFrame", "cancelAnimationFrame", "frame");
  track("requestIdleCallback", "cancelIdleCallback", "idle");

  const observer = new MutationObserver(() => changes++);
  const attributeFilter = ["href", "src", "content", "id"]; // styles and classes change with every animation
  const observe = (root) =>
    observer.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter });
  observe(document);
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    shadowRoots.push(root);
    observe(root);
    return root;
  };

  const pause = () => new Promise((resolve) => setTimeout(resolve, QUIET));
  // Observers of layout run with a frame, and frameworks render in slices until the thread is idle.
  const frame = () => new Promise((resolve) => requestAnimationFrame(resolve));
  const idle = () => new Promise((resolve) => requestIdleCallback(resolve, { timeout: 500 }));

  // Whether the page came to rest within this many milliseconds.
  async function rests(limit) {
    const end = performance.now() + limit;
    do {
      const before = changes;
      await pause();
      if (pending.size || changes !== before || document.readyState !== "complete") continue;
      await frame();
      await idle();
      if (!pending.size && changes === before) return true;
    } while (performance.now() < end);
    return false;
  }

  function findShadowRoots(root) {
    for (const { shadowRoot } of root.querySelectorAll("*")) {
      if (shadowRoot) {
        shadowRoots.push(shadowRoot);
        findShadowRoots(shadowRoot);
      }
    }
  }

  function read(mostCharacters) {
    over = true;
    findShadowRoots(document); // those that were declared in the HTML
    if (location.href.split("#")[0] !== firstAddress) {
      // A router has changed the address, and with it the meaning of relative links.
      for (const link of document.querySelectorAll("a[href], area[href]")) {
        if (!/^\s*([#/]|[a-z][a-z\d+.-]*:)/i.test(link.getAttribute("href"))) link.setAttribute("href", link.href);
      }
    }
    const root = document.documentElement ?? document.createElement("html");
    const inner = root.getHTML?.({ shadowRoots }) ?? root.innerHTML;
    const start = root.cloneNode(false).outerHTML.replace(/<\/[^<]*$/, "");
    const html = `${document.doctype ? "<!DOCTYPE html>\n" : ""}${start}${inner}</html>`;
    return {
      html: html.length > mostCharacters ? null : html.toWellFormed(),
      parsed: document.readyState !== "loading",
      destination: document.querySelector("meta[http-equiv=refresh i]") ? null : destination,
    };
  }

  Object.defineProperty(window, "__sitewalk", { value: { rests, read } });
})();
