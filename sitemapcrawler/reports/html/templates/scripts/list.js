// A list to filter, sort and take away. Only the rows that are shown are in the document, so any length is quick.

const ROWS_PER_PAGE = 50;
const MAX_ROWS_PRINTED = 5000;
/** Any other filter is called by its name in the address. */
const FILTER_NAMES = {
  q: "Search",
  url: "URL",
  coverage: "Group",
  published: "In the published sitemap",
  clicks: "Depth",
  age: "lastmod",
  since: "Since the last audit",
  code: "Check",
};

class ListView {
  constructor(name, root) {
    Object.assign(this, LISTS[name], { name, root });
    this.columns = this.columns.filter(({ value }) => this.items.some((item) => (value(item) ?? "") !== ""));
    this.body = root.querySelector("tbody");
    this.status = root.querySelector("[role=status]");
    this.more = root.querySelector(".more");
    this.orders = new Map();
    this.matches = [];

    root.querySelector("thead tr").append(...this.columns.map((each) => this.heading(each)));
    root.querySelector(".filters").addEventListener("change", ({ target }) => {
      changeFilters({ [target.name]: target.value });
    });
    root.querySelector(".actions").addEventListener("click", ({ target }) => this.takeAway(target.dataset.action));
    this.more.addEventListener("click", () => this.showMore());
    addEventListener("beforeprint", () => this.showRows(MAX_ROWS_PRINTED));
    addEventListener("afterprint", () => this.showRows(history.state?.rows ?? ROWS_PER_PAGE));
  }

  heading({ name, heading, width }) {
    const sortByThis = () => changeFilters({ sort: this.sort === name ? `-${name}` : name });
    const button = element("button", { type: "button", onclick: sortByThis }, heading);
    return element("th", { scope: "col", className: width }, button, element("span", {}, heading));
  }

  show(filters) {
    this.sort = filters.sort ?? this.defaultSort;
    this.matches = filtered(this.inOrder(), filters);
    this.showControls(filters);
    this.showAdvice(filters.code);
    this.body.replaceChildren();
    this.addRows(history.state?.rows ?? ROWS_PER_PAGE);
    this.offerOtherLists(filters);
  }

  inOrder() {
    const isDescending = this.sort.startsWith("-");
    const sortedBy = this.columns.find(({ name }) => name === this.sort.replace(/^-/, ""));
    this.root.querySelectorAll("th").forEach((heading, at) => {
      heading.ariaSort = null;
      if (this.columns[at] === sortedBy) heading.ariaSort = isDescending ? "descending" : "ascending";
    });
    if (!sortedBy) return this.items;
    if (!this.orders.has(this.sort)) this.orders.set(this.sort, sorted(this.items, sortedBy.value, isDescending));
    return this.orders.get(this.sort);
  }

  /** Every filter in force has a chip that takes it off, whether or not it has a menu. */
  showControls(filters) {
    for (const menu of this.root.querySelectorAll("select")) menu.value = filters[menu.name] ?? "";
    const chips = Object.entries(filters)
      .filter(([name]) => name !== "sort")
      .map(([name, value]) => {
        const text = `${FILTER_NAMES[name] ?? name.charAt(0).toUpperCase() + name.slice(1)}: ${labelOf(name, value).replace(ORIGIN, "")}`;
        const href = routeHref(this.name, { ...filters, [name]: "" });
        return element("li", {}, element("a", { href, ariaLabel: `Remove filter ${text}` }, text));
      });
    this.root.querySelector(".chips").replaceChildren(...chips);
    for (const button of this.root.querySelectorAll(".actions button")) button.disabled = !this.matches.length;
    this.root.querySelector("table").hidden = !this.matches.length;
  }

  showAdvice(code) {
    const { when, fix } = LABELS.code[code] ?? {};
    const advice = this.root.querySelector(".advice");
    advice.hidden = !fix;
    advice.replaceChildren(`${when} `, element("b", {}, "Fix:"), ` ${fix}`);
  }

  /** A page that is left out on purpose has no finding, so an empty search says where else to look. */
  offerOtherLists({ q }) {
    const offers = [];
    if (q && this.matches.length === 0) {
      for (const [name, { items, noun }] of Object.entries(LISTS)) {
        const count = filtered(items, { q }).length;
        const text = `Show the ${counted(count, noun)} with “${q}”`;
        if (count) offers.push(element("a", { href: routeHref(name, { q }) }, text));
      }
    }
    this.root.querySelector(".elsewhere").replaceChildren(...offers);
  }

  row(item) {
    const cells = this.columns.map(({ heading, width, cell }) => {
      const made = element("td", { className: width }, ...cell(item));
      made.dataset.label = heading;
      return made;
    });
    return element("tr", { tabIndex: -1 }, ...cells);
  }

  addRows(count) {
    const from = this.body.rows.length;
    this.body.append(...this.matches.slice(from, from + count).map((item) => this.row(item)));
    const shown = this.body.rows.length;
    const total = counted(this.matches.length, this.noun);
    this.more.hidden = shown === this.matches.length;
    if (shown === 0) this.status.textContent = `No ${this.noun} matches.`;
    else if (this.more.hidden) this.status.textContent = total;
    else this.status.textContent = `Showing ${formatNumber(shown)} of ${total}`;
  }

  /** The rows that stay are not made anew, so what is unfolded in them stays so. */
  showRows(count) {
    if (this.root.hidden) return;
    for (const row of [...this.body.rows].slice(count)) row.remove();
    this.addRows(count - this.body.rows.length);
  }

  showMore() {
    const from = this.body.rows.length;
    this.addRows(Math.min(from, 10 * ROWS_PER_PAGE));
    this.body.rows[from].focus({ preventScroll: true });
    rememberInHistory({ rows: this.body.rows.length });
  }

  /** Takes every match, not only those that are shown. */
  takeAway(action) {
    if (action === "download") {
      downloadCsv(`${DATA.file_stem}-${this.name}.csv`, this.table(","));
    } else if (action === "copy-table") {
      this.copy(this.table("\t"), counted(this.matches.length, this.noun));
    } else if (action === "copy-urls") {
      const addresses = [...new Set(this.matches.map((item) => item.url))].filter(Boolean);
      this.copy(addresses.map(spreadsheetCell).join("\n"), counted(addresses.length, "URL"));
    }
  }

  table(separator) {
    return tableText(this.matches.flatMap(this.exportedRows ?? ((item) => item)), this.exported, separator);
  }

  copy(text, what) {
    if (copyText(text)) this.status.textContent = `Copied ${what}.`;
    else this.status.textContent = "The browser did not allow copying. Download the CSV file instead.";
  }
}
