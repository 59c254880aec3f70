// Quantities, bars and sortable tables.

function significant(value) {
  const size = Math.abs(value);
  return size >= 100 ? formatCount(Math.round(value)) : value.toFixed(size >= 10 ? 1 : 2);
}

function formatMicros(us) {
  const size = Math.abs(us);
  if (size === 0) return "0";
  if (size >= 1e6) return `${significant(us / 1e6)} s`;
  return size >= 1e3 ? `${significant(us / 1e3)} ms` : `${significant(us)} µs`;
}

function formatBytes(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${power ? significant(bytes / 1000 ** power) : bytes} ${["B", "kB", "MB", "GB"][power]}`;
}

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

function largest(values) {
  return values.reduce((most, value) => Math.max(most, value), -Infinity);
}

// At most `most` runs of neighbours, of equal length but for the last.
function groupsOf(items, most) {
  const size = Math.ceil(items.length / most);
  const count = size && Math.ceil(items.length / size);
  return Array.from({ length: count }, (_, i) => items.slice(i * size, (i + 1) * size));
}

// A node's name is a path whose end says the most.
function nameCell(name, ...tips) {
  const title = [name, ...tips].join("\n");
  return html("div", { class: "name mono", title }, html("bdi", {}, name));
}

function shareCell(share) {
  const bar = html("i", { style: `width: ${100 * Math.min(share, 1)}%` });
  return html("div", { class: "share" }, html("span", {}, bar), `${(100 * share).toFixed(1)}%`);
}

// A column has a title, value(row) to sort by, and show(value, row) to draw it with.
function textColumn(title, key, show = String) {
  return { title, value: (row) => row[key], show, isText: true };
}

function numberColumn(title, key, show = formatMicros) {
  return { title, value: typeof key === "function" ? key : (row) => row[key], show };
}

// Leaves out columns that are empty in every row. The rows start in the order given.
function sortableTable(allColumns, rows, firstRows = 10) {
  const isEmpty = (value) => value === null || value === undefined || value === "";
  const columns = allColumns.filter(({ value }) => !rows.every((row) => isEmpty(value(row))));
  const body = html("tbody");
  const more = html("button", { class: "more", click: () => draw(shown * 10) });
  const kind = (column) => ({ class: column.isText ? "text" : "number" });
  const headings = columns.map((column, i) =>
    html("th", kind(column), html("button", { click: () => sortBy(i) }, column.title)),
  );
  let shown = 0;

  function draw(count) {
    shown = count;
    const cell = (column, row) => {
      const value = column.value(row);
      return html("td", kind(column), isEmpty(value) ? "" : column.show(value, row));
    };
    const line = (row) => html("tr", {}, columns.map((column) => cell(column, row)));
    body.replaceChildren();
    for (const row of rows.slice(0, shown)) body.append(line(row));
    more.hidden = rows.length <= shown;
    more.textContent = `Show more of ${formatCount(rows.length)} rows`;
  }

  function sortBy(index) {
    const { value, isText } = columns[index];
    const was = headings[index].getAttribute("aria-sort");
    const sign = (was ? was === "descending" : isText) ? 1 : -1;
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[index].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = (a, b) => isEmpty(a) - isEmpty(b) || sign * ((a > b) - (a < b));
    rows = [...rows].sort((a, b) => compare(value(a), value(b)));
    draw(shown);
  }

  draw(firstRows);
  const head = html("thead", {}, html("tr", {}, headings));
  return html("div", { class: "sortable" }, html("table", {}, head, body), more);
}

function tableCard(title, columns, rows, firstRows) {
  return rows.length > 0 && card(title, sortableTable(columns, rows, firstRows));
}
