// What lies in a tray: the strip of photos, and the list of other files.

import { post } from "../api.js";
import { button, counted, h, redraw, sentence } from "../dom.js";
import { act } from "../store.js";
import { notify } from "./notice.js";

const ROLES = {
  photo: "Photo",
  recording: "Recording",
  mesh: "Mesh",
  calibration: "Calibration",
  poses: "Camera poses",
  depth: "Depth",
  mask: "Masks",
  refused: "Not used",
};

/**
 * @param {TrayName} tray
 * @param {DroppedFile[]} files
 * @param {string} what
 */
export function remove(tray, files, what) {
  const ids = files.map((file) => file.id);
  const undo = () => act(() => post(`${tray}/remove`, { ids, removed: false }));
  act(async () => {
    await post(`${tray}/remove`, { ids, removed: true });
    if (files[0]?.role !== "refused") notify(`Removed ${what}.`, { undo });
  });
}

/** @param {Photo} photo */
export function maskAddress(photo) {
  return photo.mask && `api/teach/files/${photo.id}/mask/${photo.mask}`;
}

/**
 * @param {HTMLElement} strip
 * @param {TrayName} tray
 * @param {Photo[]} photos
 * @param {{chosen?: string, choose: (id: string) => void, flagsBare?: boolean}} options
 */
export function drawStrip(strip, tray, photos, { chosen, choose, flagsBare = false }) {
  redraw(strip, [photos, chosen, flagsBare], () =>
    photos.map((photo) => {
      const src = `api/${tray}/files/${photo.id}/thumbnail`;
      const tile = button("", () => choose(photo.id), {
        className: "tile",
        title: photo.name,
        ariaLabel: photo.name,
        ariaPressed: String(photo.id === chosen),
      });
      tile.style.aspectRatio = photo.size.join("/");
      tile.append(h("img", { src, alt: "", draggable: false }));
      if (photo.mask) tile.append(h("img", { src: maskAddress(photo), alt: "", draggable: false }));
      else if (flagsBare) tile.append(h("span", "flag", "no mask"));
      return tile;
    }),
  );
}

/**
 * @param {HTMLElement} list
 * @param {TrayName} tray
 * @param {DroppedFile[]} files
 */
export function drawFiles(list, tray, files) {
  /** @type {Map<string, DroppedFile[]>} */
  const rows = new Map();
  for (const file of files) {
    const key = file.role === "depth" || file.role === "mask" ? file.role : file.id;
    rows.set(key, [...(rows.get(key) ?? []), file]);
  }
  redraw(list, files, () =>
    [...rows.values()].map((row) => {
      const [first] = row;
      if (!first) return null;
      const what = row.length > 1 ? counted(row.length, "image") : first.name;
      const label = { className: "plain", ariaLabel: `Remove ${what}` };
      return h(
        "li",
        {},
        h("span", "grow", h("span", "quiet", `${ROLES[first.role]}: `), what),
        button("×", () => remove(tray, row, what), label),
        first.problem &&
          h("p", { className: "problem clamped", title: first.problem }, sentence(first.problem)),
      );
    }),
  );
}
