const router = new Navigo("/");
const link = path => `<a href="${path}" data-navigo>${path}</a>`;

function show(title, ...paths) {
  document.getElementById("app").innerHTML = `<main><h1>${title}</h1>${paths.map(link).join("")}</main>`;
  router.updatePageLinks();
}

router
  .on("/", () => show("Welcome", "/boats", "/fleet", "/sunk"))
  .on("/boats", async () => {
    const { boats } = await import("./boats.js");
    show("Our boats", ...boats.map(name => `/boats/${name}`));
  })
  .on("/boats/:name", ({ data }) => show(`The ${data.name}`, "/"))
  .on("/fleet", () => router.navigate("/boats", { historyAPIMethod: "replaceState" }))
  .notFound(() => {
    document.head.insertAdjacentHTML("beforeend", '<meta name="robots" content="noindex">');
    show("No such page");
  })
  .resolve();
