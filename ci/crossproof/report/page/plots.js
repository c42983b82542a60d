// The plots of a mismatch, and of a stream.

const PLOT = { width: 520, height: 190, left: 62, right: 14, top: 22, bottom: 24 };
const MAX_POINTS = 512;
const MAX_LAYERS = 200;

function outputPlot(sample) {
  const points = sample.positions.slice(0, MAX_POINTS).map((position, index) => ({
    position, expected: sample.expected[index] ?? null, actual: sample.actual[index] ?? null,
  }));
  if (!points.length) return null;
  const values = points.flatMap((point) => [point.expected, point.actual]).filter((value) => value !== null);
  const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
  const floor = PLOT.height - PLOT.bottom;
  // Halved first, since the distance between two doubles may not be one.
  const share = (value) => (high === low ? 0.5 : (value / 2 - low / 2) / (high / 2 - low / 2));
  const y = (value) => floor - share(value) * (floor - PLOT.top);
  const x = (index) => PLOT.left + ((index + 0.5) / points.length) * (PLOT.width - PLOT.left - PLOT.right);
  const radius = points.length > 64 ? 2.5 : 4;

  const middle = share(0) > 0.15 && share(0) < 0.85 && low < high ? 0 : low / 2 + high / 2;
  const levels = [...new Set([low, middle, high])].map((value) => [
    svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.width - PLOT.right, y1: y(value), y2: y(value) }),
    svg("text", { x: PLOT.left - 6, y: y(value) + 4, "text-anchor": "end" }, real(value)),
  ]);
  const stride = Math.ceil(points.length / 8);
  const ticks = points.map((point, index) => index % stride === 0 &&
    svg("text", { x: x(index), y: PLOT.height - 4, "text-anchor": "middle" }, String(point.position)));
  const marks = points.map(({ position, expected, actual }, index) => svg("g", {},
    svg("title", {}, `[${position}] expected ${real(expected, 9)}, actual ${real(actual, 9)}`),
    expected !== null && actual !== null
      ? svg("line", { class: "gap", x1: x(index), x2: x(index), y1: y(expected), y2: y(actual) })
      : svg("text", { class: "off-scale", x: x(index), y: 13, "text-anchor": "middle" }, "×"),
    expected !== null && svg("circle", { class: "expected", cx: x(index), cy: y(expected), r: radius }),
    actual !== null && svg("circle", { class: "actual", cx: x(index), cy: y(actual), r: radius * 0.55 }),
  ));
  const label = `Expected and actual values of ${points.length} elements. The table below has the numbers.`;
  const offScale = points.some((point) => point.expected === null || point.actual === null);
  return [
    el("h3", {}, `Expected against actual: ${sample.name}`),
    el("figure", {},
      svg("svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": label },
        levels, ticks, marks),
      el("figcaption", {},
        el("span", { class: "key-expected" }, "○ expected"), " and ",
        el("span", { class: "key-actual" }, "● actual"), ", by element",
        offScale && "; × is NaN or infinity")),
    el("details", {}, el("summary", {}, "The numbers"), table(
      ["Element", "Expected", "Actual"].map((title) => column(title, "number")),
      points.map((point) => el("tr", {}, [String(point.position), real(point.expected, 9), real(point.actual, 9)]
        .map((text) => el("td", { class: "number" }, text)))))),
  ];
}

function callPlot(calls) {
  const errors = (calls?.errors ?? []).slice(0, MAX_POINTS).map((error) => error ?? null);
  if (!errors.length) return null;
  const [stride, firstWrong] = [calls.stride ?? 1, calls.first_wrong];
  const powers = errors.filter((error) => error > 0).map(Math.log10);
  const [low, high] = powers.length ? [Math.floor(Math.min(...powers)), Math.ceil(Math.max(...powers))] : [0, 0];
  const floor = PLOT.height - PLOT.bottom;
  // Zero has the bottom line, a decade or more below the least error.
  const gap = Math.max(1, (high - low) / 6);
  const y = (error) => floor - (error > 0 ? (Math.log10(error) - low + gap) / (high - low + gap) : 0) * (floor - PLOT.top);
  const x = (index) => PLOT.left + ((index + 0.5) / errors.length) * (PLOT.width - PLOT.left - PLOT.right);
  const nameOf = (index) => (stride > 1 ? `from ${whole(index * stride + 1)}` : whole(index + 1));

  const levels = [...new Set(powers.length ? [0, 10 ** low, 10 ** high] : [0])].map((value) => [
    svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.width - PLOT.right, y1: y(value), y2: y(value) }),
    svg("text", { x: PLOT.left - 6, y: y(value) + 4, "text-anchor": "end" }, real(value)),
  ]);
  const ticks = errors.map((_, index) => index % Math.ceil(errors.length / 8) === 0 &&
    svg("text", { x: x(index), y: PLOT.height - 4, "text-anchor": "middle" }, whole(index * stride + 1)));
  const at = firstWrong && x(Math.floor((firstWrong - 1) / stride));
  const marks = errors.map((error, index) => svg("g", {},
    svg("title", {}, `Call ${nameOf(index)}: ${real(error)}`),
    error === null
      ? svg("text", { class: "off-scale", x: x(index), y: 13, "text-anchor": "middle" }, "×")
      : svg("circle", { class: "expected", cx: x(index), cy: y(error), r: errors.length > 64 ? 1.2 : 3 })));
  const label = "The largest error of each call. The table below has the numbers.";
  return [
    el("h3", {}, "Error by call"),
    el("figure", {},
      svg("svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": label },
        levels, ticks, at ? svg("line", { class: "gap", x1: at, x2: at, y1: PLOT.top, y2: floor }) : null, marks),
      el("figcaption", {}, `The largest error in ${stride > 1 ? `every ${stride} calls` : "each call"}, on a log scale`,
        firstWrong ? `; the line is at call ${whole(firstWrong)}, the first out of tolerance` : null,
        errors.includes(null) && "; × is NaN or infinity")),
    el("details", {}, el("summary", {}, "The numbers"), table(
      ["Call", "Largest error"].map((title) => column(title, "number")),
      errors.map((error, index) => el("tr", {}, [nameOf(index), real(error)]
        .map((text) => el("td", { class: "number" }, text)))))),
  ];
}

function layerPlot(layers) {
  if (!layers?.length) return null;
  const first = layers.findIndex((layer) => layer.diverges);
  const start = Math.max(0, Math.min(first - MAX_LAYERS / 2, layers.length - MAX_LAYERS));
  const shown = layers.slice(start, start + MAX_LAYERS);
  const powers = shown.map((layer) => layer.max_abs_error).filter((error) => error > 0).map(Math.log10);
  const [low, high] = [Math.min(...powers) - 1, Math.max(...powers)];
  const width = (error) => (error === null ? 100 : error > 0 ? (100 * (Math.log10(error) - low)) / (high - low) : 0);
  const rows = shown.map((layer, index) => el("tr", { class: start + index === first ? "first" : undefined },
    el("th", { scope: "row" }, layer.name, " ", el("span", { class: "quiet" }, layer.operator),
      start + index === first ? el("strong", {}, "first to diverge")
        : layer.diverges && el("span", { class: "unseen" }, " diverges")),
    el("td", { class: "track" }, el("div", {
      class: `bar ${layer.diverges ? "bad" : "plain"}`, style: { width: `${width(layer.max_abs_error)}%` },
    })),
    el("td", { class: "number" }, real(layer.max_abs_error))));
  const part = shown.length < layers.length && ` (${start + 1} to ${start + shown.length} of ${whole(layers.length)})`;
  return [
    el("h3", {}, "Error by layer", part),
    table([column("Layer"), column("Log scale"), column("Largest error", "number")], rows, "layers"),
  ];
}
