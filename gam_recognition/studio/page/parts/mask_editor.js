// One photo with its mask, and the tools that mend it.

import { post } from "../api.js";
import { button, h, svg } from "../dom.js";
import { act, current, render } from "../store.js";
import { maskAddress, remove } from "../widgets/files.js";
import { boxOf, pad, rectangle } from "../widgets/pad.js";

const TOOLS = {
  Box: "Drag a box around the object. Photos in which it stands out will follow.",
  Add: "Click what is missing, or brush over it.",
  Erase: "Click what does not belong, or brush over it.",
};
const HINTS = {
  untouched: "The outlined part is the object. If that is wrong, drag a box around it.",
  whole: "All of the photo is taken as the object.",
  mechanism: "Drag a box around the mechanism in this first photo.",
  example: "This photo shows how the parts move. It needs no mask.",
};

export function maskEditor() {
  /** @type {keyof typeof TOOLS} */
  let tool = "Box";
  let id = "";
  const brush = h("input", { type: "range", min: "3", max: "50", value: "14", ariaLabel: "Brush" });
  const radius = () => Number(brush.value) * photoPad.scale();
  const shown = (key = id) => current().trays.teach.photos.find((photo) => photo.id === key);

  /**
   * @param {string} step
   * @param {object} fields
   */
  function change(step, fields = {}) {
    const key = id;
    return act(() => post(`teach/${step}`, { id: key, revision: shown(key)?.revision, ...fields }));
  }

  const photoPad = pad({
    sketch(points) {
      if (tool === "Box") return rectangle(boxOf(points));
      const line = { points: points.join(" "), "stroke-width": 2 * radius() };
      return svg("polyline", { ...line, class: `stroke ${tool.toLowerCase()}` });
    },
    finish(points) {
      if (tool !== "Box")
        return change("stroke", { points, radius: radius(), add: tool === "Add" });
      return points.length > 1 && change("box", { box: boxOf(points) });
    },
  });

  const tools = /** @type {(keyof typeof TOOLS)[]} */ (Object.keys(TOOLS)).map((name) =>
    button(name, () => {
      tool = name;
      render();
    }),
  );
  const undo = button("Undo", () => change("undo"));
  const mending = h("div", "row", h("div", "segments", ...tools), undo, brush);
  const first = button("Make this the first photo", () => change("first"));
  const discard = button("Remove photo", () => {
    const photo = shown();
    if (photo) remove("teach", [photo], photo.name);
  });
  const [title, hint] = [h("span", "grow quiet name"), h("p", "hint")];
  const toolbar = h("div", "row", mending, first, title, discard);

  /**
   * @param {Photo} photo
   * @param {Tray} tray
   */
  function show(photo, tray) {
    const isMechanism = tray.settings.kind === "mechanism";
    const isExample = isMechanism && photo.id !== tray.photos[0]?.id;
    id = photo.id;
    for (const own of tools) own.ariaPressed = String(own.textContent === tool);
    const isFixed = isMechanism ? isExample : Boolean(tray.settings.fills_photo);
    [mending.hidden, first.hidden, photoPad.element.inert] = [isFixed, !isExample, isFixed];
    [brush.hidden, undo.disabled] = [tool === "Box", !photo.canUndo];
    title.textContent = photo.name;
    const isUntouched = photo.mask && !photo.canUndo;
    const ofBox = isMechanism ? HINTS.mechanism : isUntouched ? HINTS.untouched : TOOLS.Box;
    const ofTool = tool === "Box" ? ofBox : TOOLS[tool];
    hint.textContent = isExample ? HINTS.example : isFixed ? HINTS.whole : ofTool;
    photoPad.show(`api/teach/files/${id}/preview`, photo.size, maskAddress(photo));
    photoPad.draw(photo.box, () => [photo.box && rectangle(photo.box)]);
  }
  return { element: h("div", "stack tight", toolbar, hint, photoPad.element), show };
}
