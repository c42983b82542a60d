// Where a case's time and memory go.
const BAR_ROWS = 12;
const MAX_ARENA_TENSORS = 3000;

// A table with a bar for the column that it is sorted by. `columns` maps a row's keys to titles.
function bars(title, noun, rows, columns, { hasOrder = false, total } = {}) {
  if (!rows.length) return null;
  const keys = Object.keys(columns).filter((key) => rows.some((row) => row[key] > 0));
  const host = el("div");
  const placed = rows.map((row, position) => ({ ...row, position }));
  let [order, descending, barred, limit] = [keys[0] ?? "name", true, keys[0], BAR_ROWS];

  const sorter = (key, text, kind) => el("th",
    { scope: "col", class: kind, "aria-sort": key !== order ? undefined : descending ? "descending" : "ascending" },
    button({ class: "link", "data-sort": key, onclick: () => {
      descending = key === order ? !descending : keys.includes(key);
      order = key;
      barred = keys.includes(key) ? key : barred;
      draw().querySelector(`[data-sort="${key}"]`).focus();
    } }, text));
  function draw() {
    const value = (row) => row[order] ?? 0;
    const sorted = [...placed].sort((a, b) => ((value(a) > value(b)) - (value(a) < value(b))) * (descending ? -1 : 1));
    const most = placed.reduce((found, row) => Math.max(found, row[barred] ?? 0), 1);
    const sum = total?.[barred];
    return setChildren(host,
      table(
        [hasOrder && sorter("position", "Order", "number"), sorter("name", noun),
          column(sum ? "Share" : el("span", { class: "unseen" }, "Bar")),
          keys.map((key) => sorter(key, columns[key], "number"))],
        sorted.slice(0, limit).map((row) => el("tr", {},
          hasOrder && el("td", { class: "number quiet" }, whole(row.position + 1)),
          el("th", { scope: "row" }, row.name, " ", el("span", { class: "quiet" }, row.operator)),
          el("td", { class: "track" },
            el("div", { class: "bar cost", style: { width: `${(100 * (row[barred] ?? 0)) / most}%` } }),
            sum && el("span", { class: "share" }, `${((100 * (row[barred] ?? 0)) / sum).toFixed(1)}%`)),
          keys.map((key) => el("td", { class: "number" }, whole(row[key] ?? 0))))),
        "layers"),
      rows.length > limit && el("div", { class: "pager" }, button({ class: "control", onclick: () => {
        limit *= 16;
        draw().querySelector("[data-sort]").focus();
      } }, `${whole(rows.length - limit)} more`)));
  }
  return el("section", { class: "costs" }, el("h3", {}, title), draw());
}

function arenaPlot(arena) {
  const steps = arena?.steps.length;
  if (!steps || !arena.size) return null;
  const tensors = [...arena.tensors].sort((a, b) => b.size - a.size).slice(0, MAX_ARENA_TENSORS)
    .map((tensor) => ({ ...tensor, first: Math.min(tensor.first, steps - 1), last: Math.min(tensor.last, steps - 1) }));
  const live = (step) => tensors.filter((tensor) => tensor.first <= step && step <= tensor.last);
  const totals = arena.steps.map((_, step) => live(step).reduce((sum, tensor) => sum + tensor.size, 0));
  const peak = totals.reduce((best, bytes, step) => (bytes > totals[best] ? step : best), 0);

  const floor = PLOT.height - PLOT.bottom;
  const x = (step) => PLOT.left + (step / steps) * (PLOT.width - PLOT.left - PLOT.right);
  const y = (bytes) => floor - (bytes / arena.size) * (floor - PLOT.top);
  const levels = [0, Math.round(arena.size / 2), arena.size].map((bytes) => [
    svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.width - PLOT.right, y1: y(bytes), y2: y(bytes) }),
    svg("text", { x: PLOT.left - 6, y: y(bytes) + 4, "text-anchor": "end" }, amount("ram", bytes)),
  ]);
  const ticks = arena.steps.map((_, step) => step % Math.ceil(steps / 8) === 0 &&
    svg("text", { x: x(step + 0.5), y: PLOT.height - 4, "text-anchor": "middle" }, whole(step + 1)));
  const boxes = tensors.map(({ name, offset, size, first, last }) => svg("rect", {
    class: first <= peak && peak <= last ? "tensor at-peak" : "tensor",
    x: x(first), y: y(offset + size), width: x(last + 1) - x(first), height: y(offset) - y(offset + size),
  }, svg("title", {}, `${name}: ${whole(size)} bytes, from ${arena.steps[first]} to ${arena.steps[last]}`)));
  const label = "Each tensor's place in the arena, and the steps in which it is live. The table below has the numbers.";
  return el("section", { class: "costs" },
    el("h3", {}, "The arena over time"),
    el("figure", {},
      svg("svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": label }, levels, ticks, boxes),
      el("figcaption", {}, "A box for each tensor: its bytes upwards, and its steps across. The solid ones are live in ",
        `${arena.steps[peak]}, where ${whole(totals[peak])} of ${whole(arena.size)} bytes are in use.`)),
    el("details", {}, el("summary", {}, "The numbers"), table(
      [column("Tensor"), ["Bytes", "Offset", "First step", "Last step"].map((title) => column(title, "number"))],
      tensors.slice(0, MAX_LAYERS).map(({ name, offset, size, first, last }) => el("tr", {},
        el("th", { scope: "row" }, name),
        [size, offset, first + 1, last + 1].map((number) => el("td", { class: "number" }, whole(number))))), "layers")));
}

function profileOf(item) {
  const part = (name) => data.shared[item.profile?.[name]];
  const sizes = (name) => Object.entries(part(name) ?? {}).map(([key, bytes]) => ({ name: key, bytes }));
  const grown = (item.growth ?? []).map(({ metric, name, before, after }) =>
    ({ name, operator: METRICS[metric]?.title, gain: after - before, before }));
  const counts = FIGURES.filter((name) => !METRICS[name].in_bytes).map((name) => [name, METRICS[name].title]);
  const { flash, ram } = item.metrics ?? {};
  return [
    bars("What grew", "Part", grown, { gain: "By", before: "From" }),
    bars("Time by layer", "Layer", part("layers") ?? [], Object.fromEntries(counts),
      { hasOrder: true, total: item.metrics }),
    bars("Functions", "Function", part("functions") ?? [], { instructions: "Instructions", flash: "Flash" },
      { total: item.metrics }),
    bars("RAM", "Part", sizes("ram").filter((row) => row.bytes), { bytes: "Bytes" }, { total: { bytes: ram } }),
    arenaPlot(part("arena")),
    bars("Static variables", "Symbol", sizes("static_symbols"), { bytes: "Bytes" }, { total: { bytes: ram } }),
    bars("Flash by symbol", "Symbol", sizes("flash_symbols"), { bytes: "Bytes" }, { total: { bytes: flash } }),
  ];
}
