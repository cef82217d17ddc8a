// A click on a heading sorts its table. Cells without a figure stay last.

/**
 * @param {string} first
 * @param {string} second
 */
function compare(first, second) {
  const difference = Number(first) - Number(second);
  return Number.isNaN(difference)
    ? first.localeCompare(second, "en", { numeric: true })
    : difference;
}

for (const heading of document.querySelectorAll("th")) {
  heading.onclick = () => {
    const body = heading.closest("table")?.tBodies[0];
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    const text = (/** @type {HTMLTableRowElement} */ row) =>
      row.cells[heading.cellIndex]?.textContent ?? "";
    for (const other of heading.parentElement?.children ?? []) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const rows = [...(body?.rows ?? [])];
    const filled = rows.filter((row) => text(row) !== "-");
    filled.sort((first, second) => sign * compare(text(first), text(second)));
    body?.append(...filled, ...rows.filter((row) => text(row) === "-"));
  };
}
