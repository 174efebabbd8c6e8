-- Sites that nginx computes on request, so that a million pages need no disk and little CPU.
-- A page depends only on its number and the site's size.
local sites = {}

local SYLLABLES = { "ba", "ce", "di", "fo", "gu", "ha", "ki", "lo", "mu", "ne", "pa", "ri", "so", "tu", "ve", "zo" }
local WORDS = {}
for _, a in ipairs(SYLLABLES) do
    for _, b in ipairs(SYLLABLES) do
        for _, c in ipairs(SYLLABLES) do
            WORDS[#WORDS + 1] = a .. b .. c
        end
    end
end
local CHILDREN = 8

local PAGE = [[
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<meta name="description" content="%s">
</head>
<body>
<nav><a href="/">Home</a></nav>
<main>
<h1>%s</h1>
<p>%s</p>
<p>%s</p>
<ul>
%s</ul>
</main>
</body>
</html>
]]

local function words(count)
    local chosen = {}
    for i = 1, count do
        chosen[i] = WORDS[math.random(#WORDS)]
    end
    return table.concat(chosen, " ")
end

local function send(number, paths, delay)
    if delay > 0 then
        ngx.sleep(delay)
    end
    local items = {}
    for i, path in ipairs(paths) do
        items[i] = '<li><a href="' .. path .. '">' .. WORDS[(number + i) % #WORDS + 1] .. "</a></li>\n"
    end
    math.randomseed(-1 - number) -- after the sleep, during which other requests draw numbers
    local title = words(3) .. " " .. number
    local body = PAGE:format(title, words(12), title, words(40), words(50), table.concat(items))
    ngx.header.content_type = "text/html; charset=utf-8"
    ngx.header.content_length = #body
    ngx.print(body)
end

local function tree_path(number)
    if number == 0 then
        return "/"
    end
    return "/" .. WORDS[number % 97 * 41 + 1] .. "/" .. WORDS[number % #WORDS + 1] .. "-" .. number .. ".html"
end

-- A tree of `size` pages. Each has 10 to 15 links: home, its parent, its children, and pages anywhere.
function sites.tree(size, delay)
    local number = tonumber(ngx.var.uri:match("%-(%d+)%.html$") or 0)
    if number >= size or ngx.var.uri ~= tree_path(number) then
        return ngx.exit(404)
    end
    local paths = { tree_path(math.max(0, math.floor((number - 1) / CHILDREN))) }
    for child = number * CHILDREN + 1, math.min((number + 1) * CHILDREN, size - 1) do
        paths[#paths + 1] = tree_path(child)
    end
    math.randomseed(number)
    for i = #paths + 1, math.random(9, 14) do
        paths[i] = tree_path(math.random(size) - 1)
    end
    send(number, paths, delay)
end

-- A chain of listings, each linking to its posts and to the next listing.
-- The first post of each listing in the set `slow` takes `slow_delay` seconds.
function sites.blog(listings, posts, delay, slow, slow_delay)
    local uri = ngx.var.uri
    local post = tonumber(uri:match("^/posts/(%d+)%.html$") or -1)
    if post >= 0 and post < listings * posts then
        return send(listings + 1 + post, {}, slow[post / posts + 1] and slow_delay or delay)
    end
    local listing = uri == "/" and 1 or tonumber(uri:match("^/page/(%d+)%.html$") or 0)
    if listing < 1 or listing > listings then
        return ngx.exit(404)
    end
    local paths = {}
    for i = 1, posts do
        paths[i] = "/posts/" .. (listing - 1) * posts + i - 1 .. ".html"
    end
    if listing < listings then
        paths[#paths + 1] = "/page/" .. listing + 1 .. ".html"
    end
    send(listing, paths, delay)
end

return sites
