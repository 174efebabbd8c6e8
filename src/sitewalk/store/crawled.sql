-- What the crawl itself writes. Ids depend on timing; `url.position` does not.

CREATE TABLE meta (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL  -- JSON
);

CREATE TABLE url (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL,
    internal INTEGER NOT NULL,
    position INTEGER,  -- in crawl order; null for robots.txt, sitemaps and whatever else the site does not link to
    as_asset INTEGER NOT NULL DEFAULT 0,  -- named only as an image or the like, so no page even if it is HTML
    rule TEXT,         -- what kept it from being requested
    refusal TEXT
);

CREATE TABLE visit (
    id INTEGER PRIMARY KEY REFERENCES url,
    purpose INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    reason TEXT,
    redirect_id INTEGER REFERENCES url,
    status INTEGER,
    failure TEXT,
    detail TEXT NOT NULL,
    content_type TEXT,
    size INTEGER,
    seconds REAL NOT NULL,
    location TEXT,
    location_has_fragment INTEGER NOT NULL,
    etag TEXT,
    modified TEXT,
    robots_header TEXT,
    sets_cookie INTEGER NOT NULL,
    reach INTEGER NOT NULL,
    file TEXT,
    robots_txt TEXT
);

-- A page, a style sheet or a sitemap, with the distinct URLs that it names as three parallel lists.
CREATE TABLE document (
    id INTEGER PRIMARY KEY REFERENCES url,
    kind TEXT NOT NULL,
    link_count INTEGER NOT NULL,
    invalid_count INTEGER NOT NULL,
    problem TEXT,
    targets TEXT NOT NULL,  -- JSON: url ids
    roles TEXT NOT NULL,    -- a character per target
    counts TEXT NOT NULL    -- JSON: anchors per target
);

-- A document's bulk. One row per link would cost more than the rest of the crawl's writing together.
CREATE TABLE content (
    id INTEGER PRIMARY KEY REFERENCES document,
    anchors TEXT,         -- JSON: the ids and names that a fragment can point to
    links TEXT NOT NULL,  -- JSON: [index into targets, href, text, line, kind, rel, markup] each
    text BLOB,            -- UTF-8, compressed with Zstandard
    html BLOB             -- likewise
);

CREATE TABLE page (
    id INTEGER PRIMARY KEY REFERENCES document,
    title TEXT NOT NULL,
    heading TEXT NOT NULL,
    first_paragraph TEXT NOT NULL,
    description TEXT NOT NULL,
    lang TEXT NOT NULL,
    robots TEXT NOT NULL,
    h1_count INTEGER NOT NULL,
    has_viewport INTEGER NOT NULL,
    scripted INTEGER NOT NULL,
    identity INTEGER NOT NULL,
    gist INTEGER NOT NULL,
    extracted TEXT  -- JSON
);

CREATE TABLE sitemap (
    id INTEGER PRIMARY KEY REFERENCES url,
    answer_id INTEGER NOT NULL REFERENCES url,  -- where its redirects ended
    named INTEGER NOT NULL                      -- 0 if its address was only guessed
);
