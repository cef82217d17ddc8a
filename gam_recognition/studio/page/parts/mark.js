// One object: its views, its mesh or its parts, and the grasp points on them.

import { objectPath, post, seen } from "../api.js";
import { button, field, h, redraw, svg } from "../dom.js";
import { act, goodItems, render } from "../store.js";
import { askName } from "../widgets/dialog.js";
import { chosenGripper, gripperChoice } from "../widgets/gripper.js";
import { pad } from "../widgets/pad.js";
import { badge, findings } from "../widgets/verdict.js";
import { viewer } from "../widgets/viewer.js";
import { markList, partLists } from "./mark_lists.js";

/**
 * @param {GoodItem} item
 * @param {string} step
 * @param {object} place
 */
function mark(item, step, place) {
  let number = 1;
  while (item.model.marks.includes(`grasp_${number}`)) number++;
  askName("Name of the grasp point", `grasp_${number}`, "Mark", (name) =>
    post(`object/${step}`, { ...seen(item), ...place, name }),
  );
}

/**
 * @param {ModelView} view
 * @param {number} scale
 */
function pins(view, scale) {
  return view.marks.flatMap(({ name, pixel: [x, y] }) => {
    const label = svg("text", { x: x + 10 * scale, y: y - 8 * scale, "font-size": 15 * scale });
    label.textContent = name;
    return [svg("circle", { cx: x, cy: y, r: 6 * scale, class: "pin" }), label];
  });
}

function nameInAddress() {
  return new URLSearchParams(`name=${location.hash.split("/")[1] ?? ""}`).get("name");
}

/** @returns {Widget} */
export function markPart() {
  /** @type {GoodItem | undefined} */
  let item;
  let index = 0;
  const photo = pad({
    finish: ([pixel, dragged]) =>
      item && !dragged && mark(item, "mark-view", { view: index, pixel }),
  });
  const mesh = viewer((line) => item && mark(item, "mark-mesh", line));
  const drawing = h("img", { className: "drawing", alt: "The parts and joints" });
  const [strip, facts, chooser] = [h("div", "strip"), h("div", "stack"), h("select")];
  const gripper = gripperChoice();
  chooser.onchange = () => {
    location.hash = `#mark/${encodeURIComponent(chooser.value)}`;
  };
  const undo = button("Undo the last change", () => {
    const shown = item;
    if (shown) act(() => post("object/undo", seen(shown)));
  });
  const hint = h("p", "hint");
  const content = h(
    "div",
    "split",
    h("div", "stack", drawing, hint, h("div", "pair", photo.element, mesh.element), strip),
    h("aside", "stack", field("Object", chooser), facts, gripper.element, undo),
  );
  const empty = h("div", "empty", h("h1", {}, "Nothing to mark yet"));
  empty.append(h("a", { href: "#teach", className: "button primary" }, "Teach an object"));

  /** @param {GoodItem} shown */
  function showViews(shown) {
    const { views } = shown.model;
    const view = views[index];
    if (!view) return;
    photo.show(`api/${objectPath(shown, `view/${index}/1000`)}`, view.size);
    photo.draw(view, () => pins(view, photo.scale()));
    strip.hidden = views.length < 2;
    redraw(strip, [seen(shown), index], () =>
      views.map(({ name, size }, number) => {
        const choose = () => {
          index = number;
          render();
        };
        const state = { title: name, ariaLabel: name, ariaPressed: String(number === index) };
        const tile = button("", choose, { className: "tile", ...state });
        tile.style.aspectRatio = size.join("/");
        tile.append(h("img", { src: `api/${objectPath(shown, `view/${number}/160`)}`, alt: "" }));
        return tile;
      }),
    );
  }

  /** @param {State} state */
  function update(state) {
    const items = goodItems(state);
    const named = (/** @type {unknown} */ name) => items.find((own) => own.name === name);
    const shown = named(nameInAddress()) ?? named(item?.name) ?? items[0];
    [content.hidden, empty.hidden] = [!shown, Boolean(shown)];
    if (!shown) return;
    const { model } = shown;
    if (shown.name !== item?.name || index >= model.views.length) index = model.cover;
    item = shown;
    const names = items.map((own) => own.name);
    redraw(chooser, names, () => names.map((value) => h("option", { value }, value)));
    chooser.value = shown.name;
    redraw(facts, shown, () => [
      h("div", {}, badge(model)),
      ...findings(model),
      ...partLists(shown),
      ...markList(shown),
    ]);
    const hasMesh = Boolean(model.size);
    hint.textContent = `Click on the ${hasMesh ? "photo or the mesh" : "photo"} to mark a grasp point.`;
    [mesh.element.hidden, gripper.element.hidden] = [!hasMesh, !hasMesh];
    [drawing.hidden, undo.hidden] = [!model.hasParts, !shown.canUndo];
    gripper.update(state);
    if (hasMesh) mesh.show(shown, chosenGripper());
    if (model.hasParts) drawing.src = `api/${objectPath(shown, "drawing")}`;
    showViews(shown);
  }
  return { element: h("div", {}, content, empty), update };
}
