const SVG = "http://www.w3.org/2000/svg";
const REACH = 24; // pixels from a tap to the nearest sample

// A figure, with its downloads and, if it shows samples, their colours and ids.
class FigureView {
  constructor(figure, data, onColour) {
    const { markup, samples, downloads } = data.figures[figure.dataset.figure];
    Object.assign(this, { figure, data, samples, markup });
    const name = figure.dataset.file.split("/").slice(1).join("-");
    const tools = figure.querySelector(".tools");
    const enlarge = button("Enlarge", () => (enlarge.ariaPressed = figure.classList.toggle("enlarged")));
    enlarge.className = "enlarge";
    tools.append(enlarge, ...downloads.map(({ label, suffix, content }) => button(label, () => save(name, suffix, content))));
    tools.append(button("Save SVG", () => save(name, "svg", this.asFile())));
    if (!samples.length) return;
    this.nameSamples();
    if (data.colourings.length < 2) return;
    this.select = control("select", { onchange: () => onColour(this.select.value) });
    this.select.append(...data.colourings.map(({ name }, choice) => new Option(name, choice)));
    tools.prepend(make("label", {}, "Colour by ", this.select));
  }

  // A folded figure is put in its place when it is first needed. It was drawn and escaped with the page.
  draw() {
    const svg = this.figure.querySelector("svg");
    if (this.markup) [svg.innerHTML, this.markup] = [this.markup, null];
    return svg;
  }

  // Each mark that stands for a sample, with that sample's number.
  get marks() {
    const groups = this.samples.length ? all(".samples", this.draw()) : [];
    const numbered = (group) => all(":is(use, path):not(defs *)", group).map((mark, place) => [mark, this.samples[place]]);
    return (this.found ??= new Map(groups.flatMap(numbered)));
  }

  // By mouse, by touch and by the arrow keys. No id is put in the drawing, which can be saved and passed on.
  nameSamples() {
    const plate = this.figure.querySelector(".plate");
    const hint = "Point at a sample, tap it, or use the arrow keys, to see its id.";
    plate.after((this.named = make("output", { className: "named", value: hint })));
    plate.tabIndex = 0;
    plate.onpointerover = ({ target }) => this.marks.has(target) && this.choose(this.marks.get(target));
    plate.onclick = ({ clientX, clientY }) => {
      let [nearest, least] = [null, REACH];
      for (const [mark, sample] of this.marks) {
        const { x, y, width, height } = mark.getBoundingClientRect();
        const distance = Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
        if (distance < least) [nearest, least] = [sample, distance];
      }
      this.choose(nearest);
    };
    plate.onkeydown = (event) => {
      const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      this.choose(this.samples.at((this.samples.indexOf(this.chosen) + step) % this.samples.length));
    };
  }

  choose(chosen) {
    if (!this.samples.includes(chosen)) chosen = null;
    if (chosen === (this.chosen ?? null)) return;
    for (const [mark, sample] of this.marks) mark.classList.toggle("chosen", sample === chosen);
    this.chosen = chosen;
    this.named.value = chosen === null ? "" : `Sample ${this.data.samples[chosen]}`;
  }

  colourBy(choice) {
    if (!this.select) return;
    const { palette, codes, key } = this.data.colourings[(this.select.value = choice)];
    for (const [mark, sample] of this.marks) mark.style.fill = palette[codes[sample]];
    // The key's ids must differ in each copy.
    const drawn = document.createElementNS(SVG, "g");
    drawn.innerHTML = key;
    for (const shape of all("[id]", drawn)) shape.id += `-${this.figure.dataset.figure}`;
    for (const use of all("use", drawn)) use.href.baseVal += `-${this.figure.dataset.figure}`;
    this.draw().querySelector(".key").replaceWith(drawn.querySelector(".key"));
  }

  // In the colours on show.
  asFile() {
    const svg = this.draw().cloneNode(true);
    const { width, height } = svg.viewBox.baseVal;
    svg.setAttribute("width", `${width}pt`);
    svg.setAttribute("height", `${height}pt`);
    for (const shape of all("[href]", svg)) {
      shape.setAttributeNS("http://www.w3.org/1999/xlink", "xlink:href", shape.getAttribute("href"));
      shape.removeAttributeNS(null, "href");
    }
    return new XMLSerializer().serializeToString(svg);
  }
}
