// Crawl URL with the spider-rs package in FOLDER. It stays on the URL's host and keeps only the pages' URLs.
const [folder, url] = process.argv.slice(2);
const { Website } = require(folder);

const website = new Website(url).build();
website.crawl().then(() => console.log(website.getLinks().join("\n")));
