"use strict";
// The page's findings need no script. This one adds the controls, and only ever sets users' text as text.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const button = (textContent, onclick) => make("button", { textContent, onclick });

// Without `autocomplete`, Back would restore a choice that the page has not applied.
const control = (tag, properties, ...children) => make(tag, { autocomplete: "off", ...properties }, ...children);

async function unpack(packed) {
  const letters = atob(packed);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function save(name, suffix, content) {
  // The byte order mark tells Excel that the text is UTF-8.
  const href = URL.createObjectURL(new Blob([suffix === "tsv" ? "\ufeff" : "", content]));
  make("a", { href, download: `${name.replace(/[^\p{L}\p{N}]+/gu, "-")}.${suffix}` }).click();
}

// The clipboard's newer interface is missing, or asks for leave, in a page opened from a file.
function copyButton(content) {
  const copy = button("Copy", () => {
    const fill = (event) => (event.clipboardData.setData("text/plain", content()), event.preventDefault());
    addEventListener("copy", fill, { once: true });
    copy.textContent = document.execCommand("copy") ? "Copied" : "Not copied";
    removeEventListener("copy", fill);
    setTimeout(() => (copy.textContent = "Copy"), 2000);
  });
  return copy;
}
