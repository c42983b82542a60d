// Joins the filters, the tables and the chosen case.

const cases = data.rows.flatMap((row) => row.cells.flat().map((item) => Object.assign(item, { label: row.label })));
for (const [index, item] of cases.entries()) {
  item.index = index;
  item.words = [item.id, item.label, item.values, item.model, item.status, item.message, item.standIn, ...(item.warnings ?? [])]
    .join("\n").toLowerCase();
}

const statuses = new Set();
const view = {
  order: { key: data.limits ? "growth" : FIGURES[0], descending: true },
  choose(item) {
    show(item);
    history.replaceState(null, "", `#${encodeURIComponent(item.id)}`);
    // On a narrow screen the case is below the tables, out of sight.
    if (getComputedStyle(byId("detail")).position === "static") byId("detail").focus();
  },
};

function show(item) {
  view.chosen = item;
  byId("detail").hidden = !item;
  if (!item) return;
  setChildren(byId("detail"), detailOf(item, data.limits)).scrollTop = 0;
  for (const element of document.querySelectorAll("[data-case]")) {
    element.setAttribute("aria-current", Number(element.dataset.case) === item.index);
  }
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const [target, runner] = [byId("target").value, byId("runner").value];
  view.matches = (item) =>
    (!target || item.target === target) && (!runner || item.runner === runner) &&
    (!statuses.size || statuses.has(item.status)) && words.every((word) => item.words.includes(word));
  view.matching = cases.filter(view.matches);
  const all = view.matching.length === cases.length;
  byId("matching").textContent = all ? "" : `${whole(view.matching.length)} of ${whole(cases.length)} cases`;
  drawMatrix(data, view);
  drawFigures(data, view);
  const stays = view.chosen && view.matches(view.chosen);
  show(stays ? view.chosen : (view.matching.find((item) => item.failed) ?? view.matching[0]));
}

function addFilters() {
  for (const key of ["target", "runner"]) {
    const names = [...new Set(cases.map((item) => item[key]))];
    byId(key).append(...names.map((name) => el("option", { value: name }, name)));
    byId(key).hidden = names.length < 2;
  }
  const totals = new Map();
  for (const item of [...cases].sort((a, b) => urgency(b) - urgency(a))) {
    totals.set(item.status, (totals.get(item.status) ?? 0) + 1);
  }
  for (const [status, total] of totals) {
    byId("shares").append(el("span", { class: toneOf(status), style: { flexGrow: total } }));
    const toggle = button({ class: `chip ${toneOf(status)}`, "aria-pressed": "false", onclick: () => {
      if (!statuses.delete(status)) statuses.add(status);
      toggle.setAttribute("aria-pressed", statuses.has(status));
      filter();
    } }, mark(status), `${whole(total)} ${status}`);
    byId("statuses").append(toggle);
  }
  byId("filters").addEventListener("input", filter);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
}

function followLink() {
  const item = location.hash && cases.find((each) => `#${encodeURIComponent(each.id)}` === location.hash);
  if (item) show(item);
}

addFilters();
filter();
followLink();
addEventListener("hashchange", followLink);
