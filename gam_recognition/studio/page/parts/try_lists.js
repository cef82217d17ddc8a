// What was found and missed in a picture, and how the nodes are.

import { button, h, sentence } from "../dom.js";

/** @type {Record<string, string>} */
const STAGES = {
  matching: "Lost at matching",
  "shape search": "Lost in the search for edges",
  grouping: "Lost at grouping",
  score: "Lost at scoring",
  arbitration: "Lost to a rival",
  name: "Given another name",
};

/** @param {Found[]} detections */
export function foundList(detections) {
  const rows = detections.map(({ object, score, colour, facts }) => {
    const swatch = h("span", "swatch");
    swatch.style.background = colour;
    return h(
      "li",
      { ariaLabel: object },
      swatch,
      h("b", "grow", object),
      h("span", "quiet", `score ${score.toFixed(2)}`),
      ...facts.map((fact) => h("p", "quiet", sentence(fact))),
    );
  });
  const list = h("ul", { className: "rows", ariaLabel: "Found" }, ...rows);
  return [h("h2", {}, "Found"), rows.length ? list : h("p", "quiet", "Nothing.")];
}

/**
 * @param {Miss[]} misses
 * @param {boolean} inBox
 * @param {(miss: Miss) => HTMLElement | null} action
 */
export function missList(misses, inBox, action) {
  const rows = misses.map((miss) =>
    h(
      "li",
      { ariaLabel: miss.object },
      h("b", "grow", miss.object),
      action(miss),
      h("p", "quiet", `${STAGES[miss.stage] ?? miss.stage}. ${miss.reason}`),
    ),
  );
  if (!rows.length) return [];
  const list = h("ul", { className: "rows", ariaLabel: "Not found" }, ...rows);
  return [h("h2", {}, inBox ? "Not found in the box" : "Not found"), list];
}

/**
 * @param {string[]} names
 * @param {() => void} keep Stops at this frame.
 */
export function liveMissList(names, keep) {
  const rows = names.map((name) =>
    h("li", { ariaLabel: name }, h("b", "grow", name), button("Why?", keep)),
  );
  const list = h("ul", { className: "rows", ariaLabel: "Not found" }, ...rows);
  return rows.length ? [h("h2", {}, "Not found"), list] : [];
}

/** @param {NonNullable<State["nodes"]>} nodes */
export function nodeList(nodes) {
  const rows = nodes.map(({ job, node, level, text }) =>
    h(
      "li",
      { ariaLabel: node || job },
      h("span", { className: `swatch ${level}`, role: "img", ariaLabel: level }),
      h("span", "grow", job),
      h("span", "quiet", node),
      h("p", level === "ok" ? "quiet" : "warning", text),
    ),
  );
  return [h("h2", {}, "Nodes"), h("ul", { className: "rows", ariaLabel: "Nodes" }, ...rows)];
}
