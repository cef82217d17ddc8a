// The objects of the models folder.

import { objectPath, post, seen } from "../api.js";
import { button, counted, h, redraw, sentence } from "../dom.js";
import { act } from "../store.js";
import { askName, confirmThen } from "../widgets/dialog.js";
import { notify } from "../widgets/notice.js";
import { badge, sizeText } from "../widgets/verdict.js";

/** @type {Record<string, string>} */
const EXPORTS = { gam: "Model (.gam)", urdf: "URDF with meshes (.zip)" };

/** @param {string} key */
function restore(key) {
  return act(() => post("forgotten/restore", { key }));
}

/** @param {Item} item */
function forget(item) {
  act(async () => {
    const { key } = /** @type {{key: string}} */ (await post("object/forget", seen(item)));
    notify(`Forgot ${item.name}.`, { undo: () => restore(key) });
  });
}

/** @param {Item} item */
function rename(item) {
  askName("New name", item.name, "Rename", async (name) => {
    if (name !== item.name) await post("object/rename", { ...seen(item), name });
  });
}

/** @param {Item} item */
function exportMenu(item) {
  const links = (item.model?.exports ?? ["gam"]).map((kind) => {
    const href = `api/${objectPath(item, `export/${kind}`)}`;
    return h("a", { href, download: "" }, EXPORTS[kind] ?? `Mesh (.${kind})`);
  });
  const menu = h("details", { className: "menu", name: "export" }, h("summary", {}, "Export"));
  menu.append(h("div", { onclick: () => menu.removeAttribute("open") }, ...links));
  return menu;
}

/** @param {Item} item */
function card(item) {
  const { model, name } = item;
  const cover = model && `api/${objectPath(item, `view/${model.cover}/480`)}`;
  const href = `#mark/${encodeURIComponent(name)}`;
  const marks = model?.marks.length ? `; ${counted(model.marks.length, "grasp point")}` : "";
  return h(
    "article",
    { className: "card", ariaLabel: name },
    cover && h("a", { href, className: "cover" }, h("img", { src: cover, alt: `Open ${name}` })),
    h("div", "row", h("h2", "grow", name), model && badge(model)),
    model ? h("p", "quiet", sizeText(model), marks) : h("p", "problem", sentence(item.problem)),
    model?.warnings[0] && h("p", "warning clamped", sentence(model.warnings[0])),
    h(
      "div",
      "row actions",
      button("Rename", () => rename(item)),
      exportMenu(item),
      button("Forget", () => forget(item)),
    ),
  );
}

/** @param {{key: string, name: string}} forgotten */
function forgottenRow({ key, name }) {
  const question = `Delete ${name} for good? This cannot be undone.`;
  return h(
    "li",
    {},
    h("span", "grow", name),
    button("Restore", () => restore(key)),
    button("Delete", () =>
      confirmThen(question, "Delete", () => post("forgotten/delete", { key })),
    ),
  );
}

function welcome() {
  return h(
    "div",
    "empty",
    h("h1", {}, "No objects yet"),
    h("p", {}, "Teach one from a few photos, a video or a mesh. Then try it on another picture."),
    h("a", { href: "#teach", className: "button primary" }, "Teach an object"),
  );
}

/** @returns {Widget} */
export function libraryPart() {
  const [cards, summary, rows] = [h("div", "cards"), h("summary"), h("ul", "rows")];
  const bin = h("details", "bin", summary, rows);

  /** @param {State} state */
  function update({ objects, forgotten }) {
    redraw(cards, objects, () => (objects.length ? objects.map(card) : [welcome()]));
    bin.hidden = !forgotten.length;
    summary.textContent = `Forgotten (${forgotten.length})`;
    redraw(rows, forgotten, () => forgotten.map(forgottenRow));
  }
  return { element: h("div", "stack", cards, bin), update };
}
