// npm's sitemap package, writing an index and its parts from JSON lines: node build.mjs ROWS OUT
import { createReadStream, createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { SitemapAndIndexStream, SitemapStream, lineSeparatedURLsToSitemapOptions } from "sitemap";

const [rows, out] = process.argv.slice(2);
const index = new SitemapAndIndexStream({
  limit: 50000,
  getSitemapStream(number) {
    const part = new SitemapStream({ hostname: "https://shop.localhost/" });
    const file = part.pipe(createWriteStream(`${out}/sitemap-${number}.xml`));
    return [`https://shop.localhost/sitemap-${number}.xml`, part, file];
  },
});
await pipeline(lineSeparatedURLsToSitemapOptions(createReadStream(rows)), index, createWriteStream(`${out}/sitemap.xml`));
