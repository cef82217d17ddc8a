// Dropping and choosing files, and sending them one by one.

import { deliver, messageOf } from "../api.js";
import { button, h, redraw, sentence } from "../dom.js";
import { current, refresh, render } from "../store.js";

/** @typedef {{file: File, path: string, problem?: string}} Upload */

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Upload[]>}
 */
async function filesBelow(entry) {
  if (entry.isFile) {
    const own = /** @type {FileSystemFileEntry} */ (entry);
    /** @type {File} */
    const file = await new Promise((resolve, reject) => own.file(resolve, reject));
    return [{ file, path: entry.fullPath }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return found;
    found.push(...(await Promise.all(batch.map(filesBelow))).flat());
  }
}

/** @param {DataTransfer} transfer */
async function droppedFiles(transfer) {
  const reading = [...transfer.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesBelow(entry) : file ? [{ file, path: file.name }] : [];
  });
  return (await Promise.all(reading)).flat();
}

/**
 * @param {TrayName} tray
 * @param {Upload} upload
 */
async function send(tray, { file, path }) {
  const limit = current().maxFileBytes;
  if (file.size > limit) throw new Error(`larger than the limit of ${limit / 2 ** 30} GiB a file`);
  const address = `${tray}/files?${new URLSearchParams({ path })}`;
  const isReadable = () => file.slice(0, 1).arrayBuffer();
  const answer = await deliver(address, { method: "PUT", body: file }, isReadable);
  return /** @type {{ids: string[]}} */ (answer).ids;
}

/**
 * @param {TrayName} tray
 * @param {HTMLElement} area Files may be dropped anywhere on it.
 * @param {(ids: string[]) => void} arrived
 */
export function uploader(tray, area, arrived = () => {}) {
  /** @type {Upload[]} */
  const waiting = [];
  /** @type {Upload[]} */
  let failed = [];
  const status = h("div", { className: "stack tight", role: "status" });

  /** @param {Upload[]} uploads */
  async function add(uploads) {
    const isIdle = !waiting.length;
    const visible = uploads.filter(({ path }) => !/(^|\/)\./.test(path));
    visible.sort((a, b) => a.path.localeCompare(b.path, "en", { numeric: true }));
    waiting.push(...visible);
    if (!isIdle) return;
    failed = [];
    for (let next = waiting[0]; next; next = waiting[0]) {
      render();
      try {
        arrived(await send(tray, next));
      } catch (error) {
        failed.push({ ...next, problem: messageOf(error) });
      }
      waiting.shift();
      await refresh();
    }
  }

  /**
   * @param {string} text
   * @param {{isFolder?: boolean, className?: string}} options
   */
  function chooser(text, { isFolder = false, className = "" } = {}) {
    const input = h("input", { type: "file", multiple: true, hidden: true });
    input.webkitdirectory = isFolder;
    input.onchange = () => {
      const files = [...(input.files ?? [])];
      add(files.map((file) => ({ file, path: file.webkitRelativePath || file.name })));
      input.value = "";
    };
    const opener = button(text, () => input.click(), { className });
    return h("span", {}, opener, input);
  }

  function update() {
    const [first, count] = [waiting[0]?.file.name, waiting.length];
    redraw(status, [first, count, failed.length], () => [
      first && h("p", "busy", `Reading ${first}${count > 1 ? `, and ${count - 1} more` : ""}`),
      ...failed.map((own) => h("p", "problem", sentence(`${own.file.name}: ${own.problem}`))),
    ]);
  }

  area.ondragover = () => area.classList.add("dropping");
  area.ondragleave = () => area.classList.remove("dropping");
  area.ondrop = async (event) => {
    area.classList.remove("dropping");
    if (event.dataTransfer) add(await droppedFiles(event.dataTransfer));
  };
  window.addEventListener("beforeunload", (event) => {
    if (waiting.length) event.preventDefault();
  });
  return { status, chooser, update, isBusy: () => waiting.length > 0 };
}
