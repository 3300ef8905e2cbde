"use strict";
// The page is whole without this script, which adds the controls. Users' text is only ever set as text.

const SVG = "http://www.w3.org/2000/svg";
const SEARCHED_FROM_ROWS = 8;
const { samples, columns } = JSON.parse(document.getElementById("data").textContent);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

function makeSortable(table) {
  const body = table.tBodies[0];
  const headings = all("th", table);
  const collator = new Intl.Collator("en", { numeric: true });
  const asNumber = (text) => parseFloat(text.replace("−", "-").replace(/[,<≤]/g, ""));
  headings.forEach((heading, column) => {
    const isNumeric = heading.classList.contains("n");
    const sort = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      headings.forEach((own) => own.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const rows = [...body.rows].map((row) => {
        const text = row.cells[column].textContent;
        return { row, text, number: asNumber(text), isBlank: isNumeric ? isNaN(asNumber(text)) : !text };
      });
      const compare = (a, b) => (isNumeric ? a.number - b.number : collator.compare(a.text, b.text));
      rows.sort((a, b) => a.isBlank - b.isBlank || sign * compare(a, b) || 0);
      body.append(...rows.map(({ row }) => row));
    };
    heading.replaceChildren(make("button", { textContent: heading.textContent, onclick: sort }));
  });
}

function makeSearchable(table) {
  const rows = [...table.tBodies[0].rows];
  if (rows.length < SEARCHED_FROM_ROWS) return;
  const tally = make("output");
  const box = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search this table" });
  box.oninput = () => {
    const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const row of rows) {
      const text = [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" ");
      row.hidden = !words.every((word) => text.includes(word));
    }
    tally.value = words.length ? `${rows.filter((row) => !row.hidden).length} of ${rows.length}` : "";
  };
  table.closest(".table").querySelector(".tools").prepend(tally, box);
}

// Each mark that stands for a sample, with that sample's number.
function sampleMarks(figure) {
  const numbers = figure.dataset.samples.trim().split(" ").map(Number);
  return all(".samples", figure).flatMap((group) =>
    all(":is(use, path):not(defs *)", group).map((mark, place) => [mark, numbers[place]]),
  );
}

function colourBy(choice) {
  const { palette, codes, key } = columns[choice];
  for (const select of all("select")) select.value = choice;
  all("figure[data-samples]").forEach((figure, number) => {
    for (const [mark, sample] of sampleMarks(figure)) mark.style.fill = palette[codes[sample]];
    // The key was drawn and escaped with the figures. Its ids must differ in each copy.
    const drawn = document.createElementNS(SVG, "g");
    drawn.innerHTML = key;
    for (const shape of all("[id]", drawn)) shape.id += `-${number}`;
    for (const use of all("use", drawn)) use.href.baseVal += `-${number}`;
    figure.querySelector(".key").replaceWith(drawn.querySelector(".key"));
  });
}

function addColourControl(figure) {
  figure.onpointerenter = () => {
    figure.onpointerenter = null;
    for (const [mark, sample] of sampleMarks(figure)) {
      mark.appendChild(document.createElementNS(SVG, "title")).textContent = samples[sample];
    }
  };
  if (columns.length < 2) return;
  const select = make("select", { onchange: () => colourBy(select.value) });
  select.append(...columns.map(({ name }, choice) => new Option(name, choice)));
  const label = make("label", { textContent: "Colour by " });
  label.append(select);
  figure.querySelector(".tools").prepend(label);
}

// Whoever gets the page alone can still take a figure from it, in the colours on show.
function saveFigure(figure) {
  const svg = figure.querySelector("svg").cloneNode(true);
  const { width, height } = svg.viewBox.baseVal;
  svg.setAttribute("width", `${width}pt`);
  svg.setAttribute("height", `${height}pt`);
  for (const shape of all("[class]", svg)) {
    const rule = figureRules().get(`.${shape.getAttribute("class")}`);
    if (rule) shape.setAttribute("style", `${rule} ${shape.getAttribute("style") ?? ""}`);
  }
  for (const shape of all("[href]", svg)) {
    shape.setAttributeNS("http://www.w3.org/1999/xlink", "xlink:href", shape.getAttribute("href"));
    shape.removeAttributeNS(null, "href");
  }
  const file = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  const download = `${figure.dataset.file.split("/").slice(1).join("-")}.svg`;
  make("a", { href: URL.createObjectURL(file), download }).click();
}

let rules;
function figureRules() {
  const sheet = document.getElementById("figure-styles").sheet;
  return (rules ??= new Map([...sheet.cssRules].map((rule) => [rule.selectorText, rule.style.cssText])));
}

function followContents() {
  const sections = all("main > section");
  const mark = () => {
    const current = sections.findLast((own) => own.getBoundingClientRect().top < innerHeight / 3) ?? sections[0];
    for (const link of all("nav a")) link.ariaCurrent = link.hash === `#${current.id}` ? "true" : null;
  };
  addEventListener("scroll", mark, { passive: true });
  mark();
}

function openTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.matches("details")) target.open = true;
}

for (const table of all("table.sortable")) {
  makeSortable(table);
  makeSearchable(table);
}
all("figure[data-samples]").forEach(addColourControl);
for (const figure of all("figure")) {
  const save = make("button", { textContent: "Save SVG", onclick: () => saveFigure(figure) });
  figure.querySelector(".tools").append(save);
}
for (const passage of all(".paste")) {
  const copy = make("button", { textContent: "Copy" });
  copy.onclick = () => {
    getSelection().selectAllChildren(passage);
    navigator.clipboard?.writeText(passage.innerText).then(() => (copy.textContent = "Copied"), () => {});
  };
  passage.parentNode.querySelector(".tools").append(copy);
}
followContents();
openTarget();
addEventListener("hashchange", openTarget);
addEventListener("beforeprint", () => all("#diagnostics details").forEach((own) => (own.open = true)));
