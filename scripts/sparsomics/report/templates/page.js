function offerSearch(data, figures) {
  const [box, found] = ["search", "found"].map((id) => document.getElementById(id));
  const tables = [...all("[data-role=features]"), ...all("[data-role=searched]")].map((home) => {
    const [table, analysis] = [data.tables[home.dataset.table], home.closest(".analysis")];
    return analysis ? { ...table, title: `${table.title}: ${analysis.dataset.label}` } : table;
  });
  box.oninput = () => {
    const words = box.value.trim().toLowerCase();
    const sample = data.samples.findIndex((name) => String(name).toLowerCase() === words);
    for (const figure of figures) figure.choose(sample);
    found.replaceChildren();
    if (!words) return;
    const best = new Map(tables.map((table) => [table, matches(table, words).reduce((a, b) => Math.max(a, b), 0)]));
    const hits = tables.filter((table) => best.get(table)).sort((a, b) => best.get(b) - best.get(a));
    for (const table of hits) new TableView(found.appendChild(make("div", { className: "table" })), table, { words });
    if (hits.length) return;
    const nothing = `No feature or sample in this page has “${box.value.trim()}” in its name. `;
    const untested = "Features that the variance filter removed, or that no validated component tested, are not listed.";
    const omissions = tables.filter(({ omitted }) => omitted).map(({ title, omitted }) => ` ${title}: ${omitted}`);
    found.append(make("p", { className: "unprinted" }, nothing, untested, ...omissions));
  };
  box.disabled = false;
}

function offerLists(data) {
  const dialog = document.querySelector("dialog");
  for (const more of all("button.more")) {
    more.onclick = () => {
      const features = data.tables[document.querySelector("[data-role=features]").dataset.table];
      new TableView(dialog.querySelector(".table"), features, { where: JSON.parse(more.dataset.where) }).show(MORE_ROWS);
      dialog.showModal();
    };
  }
}

function followContents() {
  const sections = all("main > section");
  const mark = () => {
    const current = sections.findLast((section) => section.getBoundingClientRect().top < innerHeight / 3) ?? sections[0];
    for (const link of all("nav a")) link.ariaCurrent = link.hash === `#${current.id}` ? "true" : null;
  };
  const open = (hash) => {
    const target = document.getElementById(hash.slice(1));
    if (target?.matches("details")) target.open = true;
  };
  addEventListener("scroll", mark, { passive: true });
  addEventListener("click", ({ target }) => target.hash && open(target.hash));
  mark();
  open(location.hash);
}

// Every analysis prints its components. Only those that the reader has opened print their figures too.
function preparePrint() {
  const folded = all("details.printed:not([open])");
  const unfold = (isOpen) => folded.forEach((details) => details.classList.toggle("brief", (details.open = isOpen)));
  unfold(true);
  addEventListener("afterprint", () => unfold(false), { once: true });
  for (const home of all(".table")) if (home.checkVisibility()) home.view?.showForPrint();
}

async function start() {
  followContents();
  addEventListener("beforeprint", preparePrint);
  for (const passage of all(".paste")) passage.parentNode.querySelector(".tools").append(copyButton(() => passage.innerText));
  const data = await unpack(document.getElementById("payload").textContent);
  const colourBy = (choice) => figures.forEach((figure) => figure.colourBy(choice));
  const figures = all("figure").map((figure) => new FigureView(figure, data, colourBy));
  for (const home of all("[data-table]")) new TableView(home, data.tables[home.dataset.table]);
  offerLists(data);
  offerSearch(data, figures);
  addEventListener("beforeprint", () => figures.forEach((figure) => figure.draw()));
  addEventListener("toggle", ({ target }) => figures.forEach((view) => target.contains(view.figure) && view.draw()), true);
  // The rest one at a time, so that the search answers meanwhile.
  for (const figure of figures) {
    await new Promise((resume) => setTimeout(resume));
    figure.draw();
  }
  document.body.classList.add("drawn");
}

start();
