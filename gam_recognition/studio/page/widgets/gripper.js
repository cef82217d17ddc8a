// The gripper for which grasps are generated. The browser remembers it.

import { field, h, select } from "../dom.js";
import { render } from "../store.js";

const KEY = "gripper";
/** Millimetres. */
const USUAL = { parallel: 85, suction: 20 };

export function chosenGripper() {
  return localStorage.getItem(KEY) ?? `parallel:${USUAL.parallel / 1000}`;
}

/** @returns {Widget} */
export function gripperChoice() {
  const kind = select({ parallel: "Two fingers", suction: "Suction cup", "": "None" });
  const size = h("input", { type: "number", min: "1", max: "500", className: "short" });
  const sizeField = field("Opening, mm", size);

  function store() {
    localStorage.setItem(KEY, kind.value && `${kind.value}:${Number(size.value) / 1000}`);
    render();
  }
  size.onchange = () => size.value && size.reportValidity() && store();
  kind.onchange = () => {
    size.value = String(kind.value === "suction" ? USUAL.suction : USUAL.parallel);
    store();
  };

  function update() {
    const [name = "", metres] = chosenGripper().split(":");
    kind.value = name;
    sizeField.hidden = !name;
    sizeField.firstElementChild?.replaceChildren(
      name === "suction" ? "Diameter, mm" : "Opening, mm",
    );
    if (name && document.activeElement !== size) size.value = (1000 * Number(metres)).toFixed(0);
  }
  return { element: h("div", "row", field("Gripper", kind), sizeField), update };
}
