// Shows the part that the address names.

import { libraryPart } from "./parts/library.js";
import { markPart } from "./parts/mark.js";
import { teachPart } from "./parts/teach.js";
import { tryPart } from "./parts/try.js";
import { follow, render } from "./store.js";

const library = libraryPart();
const parts = new Map([
  ["#library", library],
  ["#teach", teachPart()],
  ["#mark", markPart()],
  ["#try", tryPart()],
]);

/** @param {State} state */
function show(state) {
  const name = location.hash.split("/")[0] || "#library";
  const part = parts.get(name) ?? library;
  if (!part.element.isConnected) document.querySelector("main")?.replaceChildren(part.element);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === name ? "page" : null;
  }
  const folder = document.getElementById("folder");
  if (folder && !folder.textContent) folder.textContent = folder.title = state.folder;
  part.update(state);
}

// A file that misses the drop area must not replace the page.
for (const kind of ["dragover", "drop"]) {
  window.addEventListener(kind, (event) => event.preventDefault());
}
window.addEventListener("hashchange", render);
follow(show);
