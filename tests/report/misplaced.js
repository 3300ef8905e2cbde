// The figures' text that is cut off or that runs into other text. Slanted text has no useful box.
() =>
  [...document.querySelectorAll("figure")].flatMap((figure) => {
    const frame = figure.querySelector("svg").getBoundingClientRect();
    const boxes = [...figure.querySelectorAll("text")]
      .filter((text) => text.textContent.trim())
      .map((text) => {
        const { a, b } = text.getCTM();
        return { words: text.textContent, box: text.getBoundingClientRect(), isSlanted: Math.abs(a * b) > 1e-3 };
      });
    const shared = (one, other) =>
      Math.min(
        Math.min(one.right, other.right) - Math.max(one.left, other.left),
        Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top),
      );
    const outside = ({ box }) =>
      Math.max(frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom);
    const level = boxes.filter((text) => !text.isSlanted);
    const cut = boxes.filter((text) => outside(text) > 2).map((text) => `${text.words} is cut off`);
    const met = level.flatMap((one, place) =>
      level
        .slice(0, place)
        .filter((other) => shared(one.box, other.box) > 2)
        .map((other) => `${one.words} meets ${other.words}`),
    );
    return [...cut, ...met].map((fault) => `${figure.dataset.file}: ${fault}`);
  })
