// An object's grasp points, parts and joints, with what can be done to each.

import { post, seen } from "../api.js";
import { button, field, h, select } from "../dom.js";
import { act } from "../store.js";
import { askName, openDialog } from "../widgets/dialog.js";

/**
 * @param {GoodItem} item
 * @param {string} step
 * @param {object} fields
 */
function change(item, step, fields) {
  return post(`object/${step}`, { ...seen(item), ...fields });
}

/**
 * @param {GoodItem} item
 * @param {string} old
 */
function renamer(item, old) {
  const accept = (/** @type {string} */ name) => change(item, "rename-part", { old, name });
  return button("Rename", () => askName("New name", old, "Rename", accept));
}

/**
 * @param {GoodItem} item
 * @param {string} name
 */
function merge(item, name) {
  const others = item.model.parts.filter((own) => own !== name);
  const kept = select(Object.fromEntries(others.map((own) => [own, own])));
  openDialog(field(`${name} is one piece with`, kept), "Merge", () =>
    change(item, "merge-parts", { kept: kept.value, name }),
  );
}

/**
 * @param {string} name
 * @param {import("../dom.js").Child[]} rest
 */
function row(name, ...rest) {
  return h("li", { ariaLabel: name }, h("span", "grow", name), ...rest);
}

/** @param {GoodItem} item */
export function markList(item) {
  const rows = item.model.marks.map((name) =>
    row(
      name,
      button("Remove", () => act(() => change(item, "unmark", { name }))),
    ),
  );
  const none = h("p", "quiet", "None yet. Click on the object where it should be held.");
  return [h("h2", {}, "Grasp points"), rows.length ? h("ul", "rows", ...rows) : none];
}

/** @param {GoodItem} item */
export function partLists(item) {
  const { parts, joints, hasParts } = item.model;
  if (!hasParts) return [];
  const disabled = parts.length < 2;
  const partRows = parts.map((name) =>
    row(
      name,
      renamer(item, name),
      button("Merge", () => merge(item, name), { disabled }),
      button("Delete", () => act(() => change(item, "delete-part", { name })), { disabled }),
    ),
  );
  const jointRows = joints.map(({ name, text }) =>
    row(name, renamer(item, name), h("p", "quiet", text)),
  );
  return [
    h("h2", {}, "Parts"),
    h("ul", "rows", ...partRows),
    joints.length > 0 && h("h2", {}, "Joints"),
    h("ul", "rows", ...jointRows),
  ];
}
