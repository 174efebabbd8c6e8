// Unpacks the embedded blocks, each when it is first needed, and links to what they hold.

let site; // the core block, which every view may take for granted
const byAddress = new Map();

function once(make) {
  let made;
  return () => (made ??= make());
}

async function unpack(name) {
  const text = atob(byId(`data-${name}`).textContent);
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  return new Response(new Response(packed).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

const loadSite = once(async () => {
  [site] = await unpack("core");
});

/** Every listed URL. The pages come first. */
const loadUrls = once(async () => {
  return (await unpack("urls")).map((values, place) => {
    const url = { place, isPage: place < site.pagesListed };
    values.forEach((value, column) => (url[site.columns[column]] = value));
    byAddress.set(url.address, url);
    return url;
  });
});

/** A map from each cause to its listed occurrences. */
const loadFindings = once(async () => {
  const [urls, lists] = await Promise.all([loadUrls(), unpack("findings")]);
  const of = (cause) => ([place, target, line, detail, href, text, suggestion]) => {
    return { cause, address: urls[place]?.address ?? place, target, line, detail, href, text, suggestion };
  };
  return new Map(site.causes.map((cause, at) => [cause, lists[at].map(of(cause))]));
});

const loadLinks = once(async () => {
  const lists = await unpack("links");
  return lists.map(([source, total, targets, counts, texts]) => ({ source, total, targets, counts, texts }));
});

const loadChanges = once(async () => (await unpack("changes"))[0]);

const wholeUrl = (address) => (address.startsWith("/") ? site.origin + address : address);
const shortUrl = (url) => (url.startsWith(`${site.origin}/`) ? url.slice(site.origin.length) : url);

function readable(address) {
  try {
    // Control characters and marks that reverse the text stay encoded, since they could disguise an address.
    return decodeURI(address).replace(/\p{C}/gu, encodeURIComponent);
  } catch {
    return address;
  }
}

/** The only place where a site's words become an href, and only if they are an http(s) URL. */
function linkOut(address, text = readable(address)) {
  const url = wholeUrl(address);
  const isReal = /^https?:\/\//.test(url) && (site.isOnline || url === address);
  return isReal && h("a.out", { href: url, target: "_blank", rel: "noopener noreferrer" }, text);
}

/** With its title too, which is easier to recognise and to hit than a path such as "/". */
function namedLinkTo(address) {
  const name = byAddress.get(address)?.title;
  if (!name) return linkTo(address);
  return h("a.url.named", { href: to("page", { url: address }) }, h("span.name", name), readable(address));
}

/** To the URL's own view if the report has one, else to the URL itself. */
function linkTo(address) {
  if (byAddress.has(address)) return h("a.url", { href: to("page", { url: address }) }, readable(address));
  return h("span.url", linkOut(address) || readable(address));
}
