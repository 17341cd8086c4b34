// Searching, filtering and sorting.

const SEARCHED_FIELDS = ["title", "reason", "why", "message", "code", "codes", "severity", "change", "file", "status"];

/** Without case or accents, and with quotes and dashes as a keyboard has them. */
function foldCase(text) {
  const plain = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  return plain.replace(/[‘’ʼ`]/g, "'").replace(/[“”„]/g, '"').replace(/[\u2010-\u2015]/g, "-");
}

/** A dead link is found by the pages that have it too. */
function addressText(item) {
  if (item.addressText === undefined) {
    const pages = [item, ...linkingPagesOf(item)];
    const addresses = pages.map(({ url, decoded }) => (url === decoded ? url : `${url} ${decoded}`));
    item.addressText = foldCase(item.url ? addresses.join(" ") : (item.file ?? ""));
  }
  return item.addressText;
}

function wholeText(item) {
  if (item.wholeText === undefined) {
    const texts = [
      ...SEARCHED_FIELDS.map((field) => item[field]),
      labelOf("outcome", item.outcome),
      ...codesOf(item).map((code) => toneOf("code", code)),
      ...linkingPagesOf(item).flatMap((page) => page.written.flat()),
    ];
    item.wholeText = `${addressText(item)} ${foldCase(texts.join(" "))}`;
  }
  return item.wholeText;
}

/** A word that looks like a path or an address is sought only in addresses. */
function wordTest(typed) {
  const word = typed.replace(/^"|"$/g, "");
  const textOf = /^(\/|https?:\/\/)|\/$/.test(word) ? addressText : wholeText;
  // An address that is copied from a browser may end in a #part, which no page's address has.
  const page = word.replace(/(?<=.)#.*/, "");
  return (item) => textOf(item).includes(word) || (page !== word && !item.url.includes("#") && addressText(item).includes(page));
}

function filterTests(name, value) {
  if (name === "q") return foldCase(value).split(/\s+/).filter(Boolean).map(wordTest);
  if (name === "section") return [(item) => item.url.startsWith(value)];
  if (name === "file") return [(item) => item.file === value || item.url === value];
  if (name === "sort") return [];
  return [(item) => String(item[name]) === value];
}

function filtered(items, filters) {
  const tests = Object.entries(filters).flatMap(([name, value]) => filterTests(name, value));
  if (tests.length === 0) return items;
  return items.filter((item) => tests.every((test) => test(item)));
}

/** With its numbers padded, text sorts 2 before 10, and much faster than through Intl.Collator. */
function sortKey(value) {
  if (typeof value !== "string") return value ?? null;
  return foldCase(value).replace(/\d+/g, (digits) => digits.padStart(12, "0")) || null;
}

/** Stable. Items with no value come last in both directions. */
function sorted(items, valueOf, isDescending) {
  const direction = isDescending ? -1 : 1;
  const keyed = items.map((item) => ({ item, key: sortKey(valueOf(item)) }));
  keyed.sort((a, b) => {
    if (a.key === b.key) return 0;
    if (a.key === null) return 1;
    if (b.key === null) return -1;
    return a.key < b.key ? -direction : direction;
  });
  return keyed.map(({ item }) => item);
}
