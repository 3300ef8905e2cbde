// A table holds each column's distinct values, and for each row a code into them (-1 for an empty cell).

const FIRST_ROWS = 15;
const MORE_ROWS = 200;
const CONTROLS_FROM_ROWS = 8;
const FILTERED = ["where", "pattern", "component", "block", "associated"];
const NAMES = ["label", "feature", "sample", "set"];
const collator = new Intl.Collator("en", { numeric: true });
const tally = (count) => count.toLocaleString("en");

// For each row, 2 if one of its names is `words`, 1 if one contains them, and else 0.
function matches(table, words) {
  const names = table.columns.filter((column) => NAMES.includes(column.name));
  const fits = new Uint8Array(table.failed.length);
  for (const column of names.length ? names : table.columns) {
    column.folded ??= column.values.map((value) => String(value).toLowerCase());
    const byCode = column.folded.map((name) => (name === words ? 2 : Number(name.includes(words))));
    column.codes.forEach((code, row) => (fits[row] = Math.max(fits[row], byCode[code] ?? 0)));
  }
  return fits;
}

// A spreadsheet would run some text as a formula, and split other text at its tabs.
function asCell(value) {
  if (typeof value !== "string") return value ?? "";
  const inert = /^([=@\t\r]|[+-](?![\d.]+$))/.test(value) ? `'${value}` : value;
  return /["\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

// A table in `home`, with its filters, sorting and downloads. It starts with the rows that have `words` and
// the values in `where`.
class TableView {
  constructor(home, table, { words = "", where = {} } = {}) {
    Object.assign(this, { table, words, most: FIRST_ROWS, order: null, filters: new Map() });
    for (const column of table.columns) {
      if (column.name in where) this.filters.set(column, column.values.indexOf(where[column.name]));
    }
    this.body = make("tbody");
    this.count = make("output");
    this.more = button("Show more", () => this.show(this.most + MORE_ROWS));
    const tools = make("span", { className: "tools" }, ...this.controls(!words));
    tools.append(copyButton(() => this.text()), button("Download", () => save(table.title, "tsv", this.text())));
    this.headings = table.columns.map((column) => this.heading(column));
    const head = make("thead", {}, make("tr", {}, ...this.headings));
    const grey = table.failed.includes(1) ? " Rows in grey italics did not pass." : "";
    home.replaceChildren(
      make("header", {}, make("h4", { textContent: table.title }), tools),
      make("div", { className: "scroll" }, make("table", {}, head, this.body)),
      make("p", { className: "caption" }, this.count, this.more, ` ${table.omitted} ${table.note}${grey}`),
    );
    home.view = this;
    this.update();
  }

  controls(hasSearch) {
    if (this.table.failed.length < CONTROLS_FROM_ROWS) return [];
    const box = control("input", { type: "search", placeholder: "Search", ariaLabel: `Search ${this.table.title}` });
    box.oninput = () => ((this.words = box.value.trim().toLowerCase()), this.update());
    const columns = this.table.columns.filter(({ name, values }) => FILTERED.includes(name) && values.length > 1);
    const selects = columns.map((column) => {
      const options = column.values.map((value, code) => new Option(`${column.heading}: ${value}`, code));
      const select = control("select", { ariaLabel: column.heading }, new Option(`${column.heading}: all`, ""), ...options);
      select.value = this.filters.get(column) ?? "";
      select.onchange = () => {
        select.value ? this.filters.set(column, Number(select.value)) : this.filters.delete(column);
        this.update();
      };
      return select;
    });
    return hasSearch ? [box, ...selects] : selects;
  }

  heading(column) {
    const cell = make("th", { className: column.is_numeric ? "n" : "", scope: "col" });
    const sort = () => {
      const sign = cell.ariaSort === "ascending" ? -1 : 1;
      for (const other of cell.parentNode.children) other.ariaSort = null;
      cell.ariaSort = sign > 0 ? "ascending" : "descending";
      const { codes, values } = column; // numbers are coded in order
      const compare = column.is_numeric ? (a, b) => a - b : (a, b) => collator.compare(values[a], values[b]);
      this.order = (a, b) => (codes[a] < 0) - (codes[b] < 0) || sign * compare(codes[a], codes[b]);
      this.update();
    };
    cell.append(button(column.heading, sort));
    return cell;
  }

  update() {
    const filters = [...this.filters];
    const fits = this.words ? matches(this.table, this.words) : null;
    const isShown = (row) => (!fits || fits[row]) && filters.every(([column, code]) => column.codes[row] === code);
    this.rows = [...this.table.failed.keys()].filter(isShown);
    if (this.order || fits) this.rows.sort(this.order ?? ((a, b) => fits[b] - fits[a]));
    this.show(this.most);
  }

  show(most) {
    const { rows, table: { columns, failed } } = this;
    // A column that a filter has fixed, or that has nothing in these rows, would only push the others off a phone.
    const shown = rows.slice(0, (this.most = most));
    const hasCells = ({ codes }) => !shown.length || shown.some((row) => codes[row] >= 0);
    const useful = columns.filter((column) => !this.filters.has(column) && hasCells(column));
    this.headings.forEach((heading, place) => (heading.hidden = !useful.includes(columns[place])));
    const cells = (row) =>
      useful.map(({ texts, values, codes, is_numeric }) =>
        make("td", { className: is_numeric ? "n" : "", textContent: (texts ?? values)[codes[row]] ?? "" }),
      );
    this.body.replaceChildren(...shown.map((row) => make("tr", { className: failed[row] ? "failed" : "" }, ...cells(row))));
    const filters = [...this.filters].map(([{ heading, values }, code]) => ` ${heading}: ${values[code]}.`).join("");
    const chosen = rows.length < failed.length ? `${tally(rows.length)} of ${tally(failed.length)} rows match.${filters} ` : "";
    this.more.hidden = shown.length === rows.length;
    this.count.value = chosen + (this.more.hidden ? "" : `The first ${tally(shown.length)} of ${tally(rows.length)} are shown. `);
  }

  // On paper there is no scrolling, and a search that found nothing would leave an empty table.
  showForPrint() {
    const { most, words, filters } = this;
    if (!this.rows.length) [this.words, this.filters] = ["", new Map()];
    this.most = Math.max(most, 40);
    this.update();
    addEventListener("afterprint", () => (Object.assign(this, { most, words, filters }), this.update()), { once: true });
  }

  // Every row that matches, with numbers as numbers.
  text() {
    const { columns } = this.table;
    const lines = this.rows.map((row) => columns.map(({ values, codes }) => values[codes[row]]));
    return [columns.map(({ heading }) => heading), ...lines].map((line) => `${line.map(asCell).join("\t")}\n`).join("");
  }
}
