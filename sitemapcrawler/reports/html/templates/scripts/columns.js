// What each list shows. A column has a name for the address, a heading, a width, a value to sort by and a cell.

const SEVERITIES = ["error", "warning", "notice"];
const MAX_LINKING_PAGES_SHOWN = 1000;

let findingUrls = null;

/** A finding names a URL as its sitemap spells it, which may be with a fragment or without an escape. */
function findingsHref(code, { url, decoded }) {
  findingUrls ??= new Set(FINDINGS.map((finding) => finding.url));
  if (findingUrls.has(url)) return routeHref("findings", { code, url });
  return routeHref("findings", { code, q: decoded });
}

function findingBadges(item) {
  return codesOf(item).map((code) => badge(code, toneOf("code", code), findingsHref(code, item)));
}

function pageCell(item) {
  return [addressLink(item), hint(item.title && element("bdi", {}, item.title))];
}

function outcomeCell(item) {
  const outcome = badge(labelOf("outcome", item.outcome), toneOf("outcome", item.outcome));
  const target = item.target && hint("→ ", addressLink({ url: item.target[0], decoded: item.target[1] }));
  return [outcome, ...findingBadges(item), hint(item.reason), target];
}

function depthCell(item) {
  if (item.depth === null) return [];
  const href = routeHref("tree", { url: item.url });
  return [element("a", { href, title: "Show its click path" }, String(item.depth))];
}

function linkingPageRow(page) {
  const links = page.written.map(([href, text]) => hint(text && `“${text}” `, href && element("code", {}, href)));
  return element("li", {}, addressLink(page), page.count > 1 && ` (${counted(page.count, "link")})`, ...links);
}

/** A link in the footer is on every page of the site, so the rows are made only when they are unfolded. */
function linkingPages(item) {
  const pages = linkingPagesOf(item);
  if (pages.length === 0) return null;
  const links = pages.reduce((sum, page) => sum + page.count, 0);
  const summary = element("summary", {}, `${counted(links, "link")} on ${counted(pages.length, "page")}`);
  const list = element("ul", {});
  const fill = () => {
    list.replaceChildren(...pages.slice(0, MAX_LINKING_PAGES_SHOWN).map(linkingPageRow));
    if (pages.length > MAX_LINKING_PAGES_SHOWN) list.append(element("li", {}, "Download CSV gives the others."));
  };
  return element("details", { ontoggle: fill }, summary, list);
}

function editLine(pieces) {
  const marked = pieces.flatMap(([old, now]) => {
    if (old === now) return [old];
    const went = old && element("del", { className: "error" }, old.trim());
    const came = now && element("ins", { className: "good" }, now.trim());
    return [/^\s/.test(now || old) && " ", went, went && came && " ", came];
  });
  const hasMoved = pieces.every(([old, now]) => old === now);
  return element("p", { className: "edit" }, hasMoved && "Moved: ", ...marked);
}

function whyCell({ why, edits: [count, ...edits] }) {
  if (count === 0) return [element("p", {}, ...withLinks(why))];
  return [hint("Its content changed:"), ...edits.map(editLine), hint(count > edits.length && `and ${count - edits.length} more`)];
}

function findingCell(item) {
  const address = item.url && addressLink(item);
  // A finding about a location quotes addresses whole, to compare them.
  const message = item.code.startsWith("loc-") ? [item.message] : withLinks(item.message);
  return [address, element("p", {}, ...message), linkingPages(item)];
}

function placeOf({ file, line }) {
  return [file?.replace(`${ORIGIN}/`, ""), line].filter(Boolean).join(", line ");
}

function column(name, heading, width, cell, value = (item) => item[name]) {
  return { name, heading, width, cell, value };
}

function numberColumn(name, heading) {
  return column(name, heading, "number", (item) => [item[name] !== null && formatNumber(item[name])]);
}

const URL_COLUMN = column("url", "URL", "main", pageCell, (item) => item.decoded);
const LASTMOD_COLUMN = column("lastmod", "lastmod", "narrow", (item) => [item.lastmod?.slice(0, 10)]);

function fieldsNamed(...names) {
  return Object.fromEntries(names.map((name) => [name, (item) => item[name]]));
}

function severityCell({ severity, since }) {
  return [badge(labelOf("severity", severity), severity), since === "new" && hint(element("b", {}, "New"))];
}

/** A finding about a dead URL has a row for each page that links to it, since that is where the work is. */
function findingRows(finding) {
  const pages = linkingPagesOf(finding);
  return pages.length ? pages.map((page) => ({ ...finding, page })) : [finding];
}

const FINDING_LIST = {
  noun: "finding",
  defaultSort: "severity",
  columns: [
    column(
      "severity",
      "Severity",
      "narrow",
      severityCell,
      // Within a severity, the commonest check comes first, as in the overview.
      (item) => `${SEVERITIES.indexOf(item.severity)} ${LABELS.code[item.code].rank} ${item.code} ${item.decoded}`,
    ),
    column("url", "URL", "main", findingCell, (item) => item.decoded),
    column("code", "Check", "medium", (item) => [element("code", { title: LABELS.code[item.code].fix }, item.code)]),
    column("file", "File and line", "medium", (item) => [hint(placeOf(item))], placeOf),
  ],
  exportedRows: findingRows,
  exported: {
    ...fieldsNamed("code", "severity", "file", "line", "url", "message"),
    fix: (item) => LABELS.code[item.code].fix,
    is_new: (item) => item.since && (item.since === "new" ? "yes" : "no"),
    linked_from: ({ page }) => page?.url,
    links: ({ page }) => page?.count,
    href: ({ page }) => page?.written[0]?.[0],
    text: ({ page }) => page?.written[0]?.[1],
  },
};

const LISTS = {
  findings: { ...FINDING_LIST, items: FINDINGS },
  fixed: { ...FINDING_LIST, items: FIXED, noun: "fixed finding" },
  changes: {
    noun: "change",
    items: CHANGES,
    defaultSort: "url",
    columns: [
      column("change", "Change", "narrow", (item) => [badge(labelOf("change", item.change), toneOf("change", item.change))]),
      URL_COLUMN,
      column("why", "Why", "main", whyCell),
      LASTMOD_COLUMN,
    ],
    exported: fieldsNamed("change", "url", "title", "why", "lastmod"),
  },
  urls: {
    noun: "URL",
    items: URLS,
    defaultSort: "url",
    columns: [
      URL_COLUMN,
      column("outcome", "Outcome", "wide", outcomeCell, (item) => labelOf("outcome", item.outcome)),
      // A check requests no page, so it has no outcomes to show the findings beside.
      column("codes", "Findings", "wide", findingBadges, (item) => (item.outcome ? null : item.codes)),
      numberColumn("status", "Status"),
      numberColumn("hops", "Hops"),
      column("depth", "Clicks", "number", depthCell),
      numberColumn("links_in", "Links in"),
      LASTMOD_COLUMN,
    ],
    exported: {
      ...fieldsNamed("url", "title", "listed", "part"),
      // The outcome "listed" says that a crawl would list the page, not that the sitemap does.
      outcome: (item) => (item.outcome === "listed" ? "indexable" : item.outcome),
      ...fieldsNamed("reason", "status"),
      target: (item) => item.target?.[0],
      ...fieldsNamed("hops", "depth", "linked_from", "links_in", "lastmod"),
      findings: (item) => item.codes,
    },
  },
};
