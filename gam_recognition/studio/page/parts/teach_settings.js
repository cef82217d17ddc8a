// The name, the kind of object, and where its size comes from. Each is saved as it is typed.

import { post } from "../api.js";
import { field, h, redraw, select } from "../dom.js";
import { act } from "../store.js";

const BOARD_EXAMPLE = "grid:5x7:0.035:0.005:6X6_250";

/**
 * @param {Setting} key
 * @param {HTMLInputElement | HTMLSelectElement} input
 */
function bind(key, input) {
  const box = input instanceof HTMLInputElement && input.type === "checkbox" ? input : null;
  const typed = () => (box ? (box.checked ? "yes" : "") : input.value.trim());
  let [known, unsent] = ["", 0];
  input.oninput = () => {
    unsent++;
    act(async () => {
      try {
        const value = typed();
        if (value !== known) await post("teach/setting", { key, value, was: known });
        known = value;
      } finally {
        unsent--;
      }
    });
  };
  return (/** @type {Tray} */ tray) => {
    if (unsent) return;
    known = tray.settings[key];
    if (box) box.checked = Boolean(known);
    else if (typed() !== known) input.value = known;
  };
}

/**
 * @param {Tray} tray
 * @param {boolean} onBoard
 */
function sizeAdvice({ files, photos, settings }, onBoard) {
  const has = (/** @type {string} */ role) => files.some((file) => file.role === role);
  const isCalibrated = has("calibration") || photos.some((photo) => photo.hasCamera);
  if (has("mesh")) return "The mesh gives the size.";
  if (onBoard || settings.board) return "The board gives the size.";
  const source = settings.size
    ? "Your measure gives"
    : photos.some((photo) => photo.hasDepth)
      ? "Depth gives"
      : has("poses") && "The camera poses give";
  if (!source) return "Without a size, it is found and outlined, but gets no pose in 3D.";
  const isFlat = settings.size && photos.length === 1;
  return `${source} the size${isCalibrated || isFlat ? "" : ", once you add the calibration"}.`;
}

/**
 * @param {HTMLElement} chooser For a calibration.
 * @returns {Widget}
 */
export function teachSettings(chooser) {
  /** @type {Record<Setting, HTMLInputElement | HTMLSelectElement>} */
  const inputs = {
    name: h("input", { maxLength: 60, placeholder: "such as mug" }),
    kind: select({ rigid: "One piece", mechanism: "A mechanism, with moving parts" }),
    size: h("input", { inputMode: "decimal" }),
    board: h("input", { placeholder: BOARD_EXAMPLE }),
    mesh_unit: select({ "": "Metres", mm: "Millimetres", cm: "Centimetres", in: "Inches" }),
    fills_photo: h("input", { type: "checkbox" }),
  };
  const updates = /** @type {Setting[]} */ (Object.keys(inputs)).map((key) =>
    bind(key, inputs[key]),
  );
  const [unit, advice] = [field("Unit of the mesh", inputs.mesh_unit), h("p", "quiet")];
  const board = h("a", { href: "api/board", download: "" }, "our marker board");
  const ways = h(
    "div",
    "stack",
    h("p", {}, "Photos on ", board, ", printed at 100%, need nothing more."),
    field("Another board", inputs.board),
    h("p", {}, "Or add the calibration, with depth images, camera poses or a measure."),
    chooser,
    field("Longest side, mm", inputs.size),
  );
  const rigid = h(
    "div",
    "stack",
    unit,
    h("label", "row", inputs.fills_photo, "The object fills the photos"),
    h("details", {}, h("summary", {}, "Calibration, size or board"), ways),
    advice,
  );

  /** @param {State} state */
  function update({ trays: { teach }, onBoard }) {
    for (const own of updates) own(teach);
    rigid.hidden = teach.settings.kind === "mechanism";
    unit.hidden = !teach.files.some((file) => file.role === "mesh");
    const text = sizeAdvice(teach, onBoard);
    redraw(advice, text, () => [text]);
  }
  const element = h("div", "stack", field("Name", inputs.name), field("Kind", inputs.kind), rigid);
  return { element, update };
}
