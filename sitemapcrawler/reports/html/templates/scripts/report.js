// Showing the view that the address names.

const tabs = [...document.querySelectorAll("#tabs a")];
const search = document.getElementById("search");
const views = new Map();

function rootOf(view) {
  return document.getElementById(`view-${view}`);
}

/** A view is built when it is first shown. */
function viewNamed(name) {
  if (!views.has(name)) {
    views.set(name, name === "tree" ? new TreeView(rootOf(name)) : new ListView(name, rootOf(name)));
  }
  return views.get(name);
}

/** The search and the section go along to the other tabs, which say how many of their items match. */
function showTabs(view, { q, section }) {
  const carried = Object.fromEntries(Object.entries({ q, section }).filter(([, value]) => value));
  for (const tab of tabs) {
    const name = tab.dataset.view;
    rootOf(name).hidden = name !== view;
    tab.ariaCurrent = name === view ? "page" : null;
    if (name !== "overview") tab.href = routeHref(name, carried);
    if (name in LISTS) tab.querySelector("small").textContent = formatNumber(filtered(LISTS[name].items, carried).length);
  }
}

function shownView() {
  const { view } = currentRoute();
  return tabs.some((tab) => tab.dataset.view === view) ? view : "overview";
}

function showRoute() {
  const { filters } = currentRoute();
  const view = shownView();
  showTabs(view, filters);
  if (search.value !== (filters.q ?? "")) search.value = filters.q ?? "";
  if (view !== "overview") viewNamed(view).show(filters);
}

function onSearch() {
  if (shownView() === "overview") history.pushState(null, "", URLS.length ? "#urls" : tabs[1].hash);
  changeFilters({ q: search.value });
  // The search field stays in view while a long list scrolls, and the first matches are at the list's top.
  scrollTo(0, 0);
}

/** A link to a view starts at its top. Back and Forward are left to the browser, which restores the scroll. */
function onClick(event) {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  showRoute();
  const place = document.getElementById(currentRoute().filters.at ?? "");
  if (place) {
    place.focus();
    return;
  }
  scrollTo(0, 0);
  if (!tabs.includes(link)) rootOf(shownView()).focus({ preventScroll: true });
}

function onKey(event) {
  if (event.key === "/" && !event.target.matches("input[type=search], select")) {
    event.preventDefault();
    search.focus();
    search.select();
  }
}

if (search) {
  document.getElementById("toolbar").hidden = false;
  search.addEventListener("input", onSearch);
  document.addEventListener("click", onClick);
  document.addEventListener("keydown", onKey);
  addEventListener("popstate", showRoute);
  showRoute();
}
