-- What is worked out from the crawled tables, and the documented views. A reader that cannot or must not write
-- to the file runs this again in its temporary schema, whose names then hide the file's own.

CREATE TABLE standing (
    id INTEGER PRIMARY KEY,
    same_as INTEGER,   -- the first spelling of the same page
    leads_to INTEGER,  -- where a redirect ends up; null for a loop
    depth INTEGER,
    via INTEGER,       -- the page before it on a shortest click path
    inlinks INTEGER NOT NULL,
    unique_inlinks INTEGER NOT NULL
);

CREATE TABLE score (
    id INTEGER PRIMARY KEY,
    content_inlinks INTEGER NOT NULL,
    pagerank REAL NOT NULL,
    words INTEGER NOT NULL,  -- outside the lines that most pages repeat
    indexable INTEGER NOT NULL,
    canonical TEXT
);

CREATE TABLE cause (
    id INTEGER PRIMARY KEY,  -- worst first
    "check" TEXT NOT NULL,
    severity TEXT NOT NULL,
    summary TEXT NOT NULL,
    suggestion TEXT,
    occurrences INTEGER NOT NULL,
    pages INTEGER NOT NULL,
    targets INTEGER NOT NULL
);

CREATE TABLE finding (
    cause_id INTEGER NOT NULL,
    url_id INTEGER NOT NULL,
    target TEXT,
    line INTEGER,
    detail TEXT NOT NULL,
    href TEXT,
    text TEXT,
    suggestion TEXT
);

CREATE INDEX finding_by_cause ON finding (cause_id);

CREATE INDEX finding_by_url ON finding (url_id);

CREATE TABLE audit (
    rules TEXT NOT NULL,  -- a fingerprint of the version and settings that made the findings
    complete INTEGER NOT NULL  -- if not, there are only examples of the worst causes
);

-- The documents that are part of the crawl, every spelling included.
CREATE VIEW source AS
SELECT u.id, u.url, u.position, s.same_as, d.kind, d.link_count, d.invalid_count, d.targets, d.roles, d.counts
FROM url u
CROSS JOIN document d ON d.id = u.id
CROSS JOIN visit v ON v.id = u.id
LEFT JOIN standing s ON s.id = u.id
WHERE u.position IS NOT NULL AND u.rule IS NULL AND u.internal AND (d.kind = 'css' OR d.kind = 'page' AND NOT u.as_asset);

-- `pages` without its costly lists, and with ids.
CREATE VIEW site_page AS
SELECT u.url, u.position, s.depth, s.inlinks, s.unique_inlinks, c.content_inlinks, c.pagerank, c.words,
       c.indexable, c.canonical, v.size, v.seconds, v.file, v.robots_header, p.*
FROM url u
CROSS JOIN page p ON p.id = u.id
CROSS JOIN visit v ON v.id = u.id
LEFT JOIN standing s ON s.id = u.id
LEFT JOIN score c ON c.id = u.id
WHERE u.position IS NOT NULL AND u.rule IS NULL AND u.internal AND NOT u.as_asset AND s.same_as IS NULL;

-- `urls` with ids.
CREATE VIEW site_url AS
SELECT u.id, u.position, u.rule, v.redirect_id, v.failure, s.leads_to, s.same_as AS same_as_id,
       u.url, u.internal,
       CASE WHEN u.rule IS NOT NULL THEN 'skipped' ELSE coalesce(v.outcome, 'pending') END AS outcome,
       coalesce(u.refusal, v.reason) AS reason,
       v.status, v.content_type, v.location AS redirect_to,
       (SELECT url FROM url WHERE id = s.same_as) AS same_as,
       s.inlinks, s.unique_inlinks, s.depth, v.size
FROM url u
LEFT JOIN visit v ON v.id = u.id AND u.rule IS NULL
LEFT JOIN standing s ON s.id = u.id
WHERE u.position IS NOT NULL;

CREATE VIEW site_link AS
SELECT s.id AS source_id, s.position, s.url AS source,
       CASE json_type(l.value, '$[0]')
           WHEN 'integer' THEN
               (SELECT url FROM url WHERE id = json_extract(s.targets, '$[' || json_extract(l.value, '$[0]') || ']'))
           ELSE json_extract(l.value, '$[0]')
       END AS target,
       json_extract(l.value, '$[1]') AS href,
       coalesce(json_extract(l.value, '$[4]'), 'anchor') AS kind,
       coalesce(json_extract(l.value, '$[2]'), '') AS text,
       json_extract(l.value, '$[3]') AS line,
       coalesce(json_extract(l.value, '$[5]'), '') AS rel,
       coalesce(json_extract(l.value, '$[6]'), 'a href') AS markup
FROM source s
CROSS JOIN content c ON c.id = s.id
CROSS JOIN json_each(c.links) l
WHERE s.same_as IS NULL;

CREATE VIEW urls AS
SELECT url, internal, outcome, reason, status, content_type, redirect_to, same_as, inlinks, unique_inlinks,
       depth, size
FROM site_url ORDER BY position;

CREATE VIEW links AS
SELECT source, target, href,
       CASE WHEN instr(href, '#') THEN rtrim(substr(href, instr(href, '#') + 1), char(32, 9, 10, 12, 13)) END
           AS fragment,
       kind, text, line, rel
FROM site_link ORDER BY position;

CREATE VIEW pages AS
SELECT url, depth, inlinks, unique_inlinks, content_inlinks, pagerank, title, heading, first_paragraph,
       description, lang, canonical, indexable, words, size,
       (SELECT json_group_array(target) FROM site_link
        WHERE source_id = p.id AND kind = 'anchor' AND (target GLOB 'http://*' OR target GLOB 'https://*'))
           AS outgoing_links,
       (SELECT json_group_array(target) FROM site_link
        WHERE source_id = p.id AND markup = 'img src' AND (target GLOB 'http://*' OR target GLOB 'https://*'))
           AS image_urls,
       coalesce(extracted, '{}') AS extracted
FROM site_page p ORDER BY position;

-- Until every check has run, its only row says so: an empty table must not pass for a clean site.
CREATE VIEW findings AS
SELECT c."check", c.severity, u.url, f.target, f.line, f.detail, f.href, f.text, f.suggestion, v.file,
       c.summary AS cause
FROM finding f
CROSS JOIN cause c ON c.id = f.cause_id
CROSS JOIN url u ON u.id = f.url_id
LEFT JOIN visit v ON v.id = f.url_id
WHERE (SELECT complete FROM audit)
UNION ALL
SELECT 'not-audited', 'notice', json_extract(value, '$'), NULL, NULL,
       'Not every check has run on this crawl. `sitewalk check FILE` runs them and stores their findings here.',
       NULL, NULL, NULL, NULL, 'not audited'
FROM meta WHERE key = 'start' AND NOT EXISTS (SELECT 1 FROM audit WHERE complete);
