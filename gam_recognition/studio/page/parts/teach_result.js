// The object that was just taught.

import { objectPath } from "../api.js";
import { h, redraw } from "../dom.js";
import { badge, findings } from "../widgets/verdict.js";
import { viewer } from "../widgets/viewer.js";

export function teachResult() {
  const [words, drawing, mesh] = [h("div", "stack"), h("img", { alt: "Its parts" }), viewer()];
  const element = h("section", { className: "result", ariaLabel: "Result" });
  element.append(words, mesh.element, drawing);

  /**
   * @param {GoodItem} item
   * @param {boolean} isCurrent Whether it was taught from the files as they are now.
   */
  function show(item, isCurrent) {
    const { model, name } = item;
    const href = `#mark/${encodeURIComponent(name)}`;
    const next = model.hasParts ? "Name its parts" : "Mark a grasp point";
    const title = isCurrent ? `${name} is taught` : `${name}, before your changes`;
    redraw(words, [item, title], () => [
      h("div", "row", h("h2", {}, title), badge(model)),
      ...findings(model),
      h(
        "div",
        "row",
        h("a", { href: "#try", className: "button primary" }, "Try it"),
        h("a", { href, className: "button" }, next),
      ),
    ]);
    [mesh.element.hidden, drawing.hidden] = [!model.size, !model.hasParts];
    if (model.hasParts) drawing.src = `api/${objectPath(item, "drawing")}`;
    else if (model.size) mesh.show(item);
  }
  return { element, show };
}
