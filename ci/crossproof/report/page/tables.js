// The matrix and the figures. Each draws one page of rows, so that a large run costs no more.

const PAGE_ROWS = 25;
const CELL_CHIPS = 8;
const FIGURES = data.figures;

// Draws `items` into `host` a page at a time. The buttons outlive a page, and so keep the focus.
function paged(host, noun, items, tableOf, whenEmpty) {
  if (!items.length) return setChildren(host, el("p", { class: "quiet" }, whenEmpty));
  const body = el("div", { class: "scroller" });
  const place = el("span", { class: "quiet", role: "status" });
  let start = 0;
  const exists = (row) => row >= 0 && row < items.length;
  const turn = (rows) => {
    if (!exists(start + rows)) return;
    start += rows;
    const page = items.slice(start, start + PAGE_ROWS);
    setChildren(body, tableOf(page));
    place.textContent = `${whole(start + 1)}–${whole(start + page.length)} of ${whole(items.length)} ${noun}`;
    back.setAttribute("aria-disabled", !exists(start - PAGE_ROWS));
    next.setAttribute("aria-disabled", !exists(start + PAGE_ROWS));
  };
  const back = button({ class: "control", onclick: () => turn(-PAGE_ROWS) }, "Previous");
  const next = button({ class: "control", onclick: () => turn(PAGE_ROWS) }, "Next");
  turn(0);
  return setChildren(host, body, items.length > PAGE_ROWS && el("div", { class: "pager" }, place, back, next));
}

const urgency = (item) => (item.failed ? 2 : item.status === "pass" && !item.partial ? 0 : 1);
const worst = (items) => items.reduce((most, item) => Math.max(most, urgency(item)), 0);

function caseButton(item, view, attributes, ...children) {
  const current = String(item === view.chosen);
  const onclick = () => view.choose(item);
  return button({ ...attributes, "data-case": item.index, "aria-current": current, onclick }, children);
}

// A sweep has a chip for each model, which opens its most urgent case.
function oneForEachModel(items) {
  const chosen = new Map();
  for (const item of items) {
    const key = item.values ?? item;
    if (!chosen.has(key) || urgency(item) > urgency(chosen.get(key))) chosen.set(key, item);
  }
  return [...chosen.values()];
}

function matrixCell(cases, remark, view) {
  const items = oneForEachModel(cases);
  const chip = (item) => caseButton(item, view,
    { class: `chip ${toneOf(item.status)}`, title: item.id },
    mark(item.status),
    el("span", { class: "unseen" }, `${item.status} `),
    item.values ?? item.inputs, item.partial && " (partial)");
  const ordered = items.length > CELL_CHIPS ? [...items].sort((a, b) => urgency(b) - urgency(a)) : items;
  const chips = el("div", { class: "chips" });
  const show = (number) => setChildren(chips,
    ordered.slice(0, number).map(chip),
    items.length > number && button({ class: "chip plain", onclick: () => {
      show(number * 8).children[number].focus();
    } }, `${whole(items.length - number)} more`),
    items.length > 0 && remark && el("span", { class: "quiet" }, remark));
  const statuses = [...new Set(ordered.map((item) => item.status))].filter((status) => status !== "pass");
  return el("td", {}, show(CELL_CHIPS), statuses.map((status) =>
    el("span", { class: `status ${toneOf(status)}`, "aria-hidden": "true" }, status)));
}

function drawMatrix(data, view) {
  const rows = data.rows
    .map((row) => ({ ...row, cells: row.cells.map((cell) => cell.filter(view.matches)) }))
    .filter((row) => row.cells.some((cell) => cell.length))
    .map((row) => ({ ...row, urgency: worst(row.cells.flat()) }))
    .sort((a, b) => b.urgency - a.urgency);
  const columns = [...data.headings.keys()].filter((index) => rows.some((row) => row.cells[index].length));
  paged(byId("matrix"), "models", rows, (page) => table(
    [column("Model"), columns.map((index) => column(data.headings[index]))],
    page.map((row) => el("tr", {},
      el("th", { scope: "row" }, row.label),
      columns.map((index) => matrixCell(row.cells[index], row.remarks[index], view)))),
  ), "No case matches.");
}

function drawFigures(data, view) {
  const { key, descending } = view.order;
  const largestGrowth = (item) => Math.max(...FIGURES.map((metric) => growth(item, metric) ?? -Infinity));
  const value = key === "growth" ? largestGrowth : (item) => item.metrics[key] ?? -Infinity;
  const items = view.matching
    .filter((item) => FIGURES.some((metric) => item.metrics?.[metric] !== undefined))
    .map((item) => ({ item, value: value(item) }))
    .sort((a, b) => ((a.value > b.value) - (a.value < b.value)) * (descending ? -1 : 1))
    .map(({ item }) => item);
  const sorter = (name, title) => el("th",
    { scope: "col", class: "number", "aria-sort": name !== key ? undefined : descending ? "descending" : "ascending" },
    button({ class: "link", id: `sort-${name}`, onclick: () => {
      view.order = { key: name, descending: name !== key || !descending };
      drawFigures(data, view);
      byId(`sort-${name}`).focus();
    } }, title));
  const growthCell = (item) => {
    const metric = FIGURES.find((each) => growth(item, each) > 0 && growth(item, each) === largestGrowth(item));
    return el("td", { class: "number quiet" }, !item.baseline ? "new" : metric ? METRICS[metric].title : "none");
  };
  paged(byId("figures"), "cases", items, (page) => table(
    [column("Case"), FIGURES.map((metric) => sorter(metric, METRICS[metric].title)),
      data.limits && sorter("growth", "Most growth")],
    page.map((item) => el("tr", {},
      el("th", { scope: "row" }, caseButton(item, view, { class: "link" }, item.label, " ",
        item.values && `(${item.values}) `,
        el("span", { class: "quiet" }, `${item.target}${item.standIn ? ` (${item.standIn})` : ""}, ${item.inputs}`))),
      FIGURES.map((metric) => el("td", { class: "number" },
        amount(metric, item.metrics[metric]), change(item, metric, data.limits))),
      data.limits && growthCell(item))),
  ), "No matching case was measured.");
}
