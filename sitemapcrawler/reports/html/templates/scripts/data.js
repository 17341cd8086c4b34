// The report's data, unpacked. html/data.py packs it.

const DATA = JSON.parse(document.getElementById("data").textContent);
const ORIGIN = DATA.origin;
const LABELS = DATA.labels;

/** Rows are arrays, and a value that repeats is given as its place in the shared list of values. */
function unpack({ columns, shared, rows }) {
  const isShared = columns.map((name) => shared.includes(name));
  return rows.map((row) => {
    const item = {};
    for (let at = 0; at < columns.length; at++) {
      item[columns[at]] = isShared[at] ? DATA.values[row[at]] : row[at];
    }
    item.decoded ||= item.url;
    return item;
  });
}

const FINDINGS = unpack(DATA.findings);
const FIXED = unpack(DATA.fixed);
const URLS = unpack(DATA.urls);
const CHANGES = URLS.filter((item) => item.change);

function labelOf(field, value) {
  return LABELS[field]?.[value]?.name ?? value;
}

function toneOf(field, value) {
  return LABELS[field]?.[value]?.tone ?? "plain";
}

function codesOf(item) {
  return item.codes ? item.codes.split(" ") : [];
}

/** The pages that link to a finding's URL. Each has a count, and its first links as written. */
function linkingPagesOf({ pages = [] }) {
  return pages.map(([url, decoded, count, ...written]) => ({ url, decoded: decoded || url, count, written }));
}
