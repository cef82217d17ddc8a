// Building elements. Strings only ever become text nodes, so names stay text.

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {Child[]} children */
function present(children) {
  return children.filter((child) => typeof child === "string" || child instanceof Node);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} properties A string is the class.
 * @param {Child[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...present(children));
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
export function svg(tag, attributes = {}) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  return element;
}

/**
 * @param {string} text
 * @param {() => unknown} onclick
 * @param {Partial<HTMLButtonElement>} more
 */
export function button(text, onclick, more = {}) {
  return h("button", { type: "button", onclick, ...more }, text);
}

/**
 * @param {string} label
 * @param {Child[]} controls
 */
export function field(label, ...controls) {
  return h("label", "field", h("span", {}, label), ...controls);
}

/** @param {Record<string, string>} labels By value. */
export function select(labels) {
  const options = Object.entries(labels).map(([value, text]) => h("option", { value }, text));
  return h("select", {}, ...options);
}

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Fills an element anew only if what it shows has changed, which keeps focus and scrolling.
 * @param {Element} element
 * @param {unknown} shown
 * @param {() => Child[]} build
 */
export function redraw(element, shown, build) {
  const key = JSON.stringify([shown]);
  if (drawn.get(element) !== key) {
    drawn.set(element, key);
    const scrolled = element.scrollLeft;
    element.replaceChildren(...present(build()));
    element.scrollLeft = scrolled;
  }
}

/**
 * The library's messages start in lower case and have no full stop.
 * @param {string} message
 */
export function sentence(message) {
  const startsWithName = /^\S*([\d_.]|:\s)/.test(message);
  const text = startsWithName ? message : message.charAt(0).toUpperCase() + message.slice(1);
  return /[.…]$/.test(text) ? text : `${text}.`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
