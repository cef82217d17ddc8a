// Questions to the user.

import { messageOf } from "../api.js";
import { button, field, h, sentence } from "../dom.js";
import { refresh } from "../store.js";

/**
 * It stays open, and says why, if `accept` is refused.
 * @param {Node} content
 * @param {string} verb
 * @param {() => Promise<unknown>} accept
 */
export function openDialog(content, verb, accept) {
  const problem = h("p", { className: "problem", role: "alert" });
  const submit = h("button", "primary", verb);
  const cancel = button("Cancel", () => dialog.close());
  const form = h("form", "stack", content, problem, h("div", "row end", cancel, submit));
  const dialog = h("dialog", { onclose: () => dialog.remove() }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      await accept();
      await refresh();
      dialog.close();
    } catch (error) {
      problem.textContent = sentence(messageOf(error));
      submit.disabled = false;
    }
  };
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {string} question
 * @param {string} verb
 * @param {() => Promise<unknown>} accept
 */
export function confirmThen(question, verb, accept) {
  openDialog(h("p", {}, question), verb, accept);
}

/**
 * @param {string} label
 * @param {string} value
 * @param {string} verb
 * @param {(name: string) => Promise<unknown>} accept
 */
export function askName(label, value, verb, accept) {
  const input = h("input", { value, required: true, maxLength: 60 });
  openDialog(field(label, input), verb, () => accept(input.value.trim()));
  input.select();
}
