// The app works by links and forms. This keeps its pages live, and adds small comforts.

const RECONNECT_MS = 2000;

// Makes `old` look like `fresh`, and leaves alone what is the same, so that focus and open folds survive.
function update(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const olds = [...old.childNodes], freshes = [...fresh.childNodes];
  freshes.forEach((child, at) => (olds[at] ? update(olds[at], child) : old.append(child)));
  for (const surplus of olds.slice(freshes.length)) surplus.remove();
}

let events, retry;

// A browser allows only six connections to the app, so a tab that is out of sight gives its own up.
function follow() {
  events?.close();
  clearTimeout(retry);
  if (document.hidden) return;
  events = new EventSource(location.pathname);
  events.onmessage = ({ data }) => {
    const page = new DOMParser().parseFromString(data, "text/html");
    for (const id of ["live", "fault"]) update(document.getElementById(id), page.getElementById(id));
    document.title = page.title;
    document.getElementById("offline").hidden = true;
    showTimes();
  };
  events.addEventListener("gone", () => location.reload());
  events.onerror = () => {
    events.close();
    retry = setTimeout(() => {
      document.getElementById("offline").hidden = false;
      follow();
    }, RECONNECT_MS);
  };
}

if (document.getElementById("live")) {
  follow();
  document.addEventListener("visibilitychange", follow);
}

// A reload must not repeat news such as "Saved".
if (document.getElementById("news")) history.replaceState(null, "", location.pathname);

addEventListener("load", () => document.querySelector("[aria-invalid]")?.focus());

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm, button = event.submitter;
  if (question && !confirm(question)) return event.preventDefault();
  if (button?.dataset.busy) {
    const label = button.textContent;
    button.textContent = button.dataset.busy;
    addEventListener("pagehide", () => (button.textContent = label), { once: true });
  }
});

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.copy) return;
  getSelection().selectAllChildren(target.previousElementSibling);
  await navigator.clipboard?.writeText(target.dataset.copy);
  target.textContent = navigator.clipboard ? "Copied" : "Selected";
});

document.addEventListener("change", ({ target }) => {
  if (target.dataset.maxBytes) {
    const limit = Number(target.dataset.maxBytes), isTooLarge = target.files[0]?.size > limit;
    target.setCustomValidity(isTooLarge ? `This file is over ${limit / 2 ** 20} MB. Compress it, or split it.` : "");
    target.reportValidity();
  }
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, select, textarea")) {
    event.preventDefault();
    search.select();
  }
});
