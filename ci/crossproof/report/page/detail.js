// All that is known of one case.

// A log's name may come from someone else's results, so only a plain file in logs/ becomes a link.
const LOG_NAME = /^logs\/[\w-][\w.-]*$/;

function commandBox(command) {
  const text = el("pre", {}, command);
  const copy = button({ class: "control", "aria-live": "polite", onclick: async () => {
    try {
      await navigator.clipboard.writeText(command);
      copy.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(text);
      copy.textContent = "Selected";
    }
  } }, "Copy");
  return [el("h3", {}, "Run it again"), el("div", { class: "command" }, text, copy)];
}

function factsOf(item, limits) {
  const source = item.details?.source;
  const measured = Object.entries(METRICS).filter(([metric]) => item.metrics?.[metric] !== undefined);
  return [
    ["Source", source && `${source.file}:${source.line}${source.function ? ` in ${source.function}` : ""}`],
    ["Model", item.model],
    ["Sweep", item.values],
    ["Reference", item.reference],
    ["Checks", item.checks?.join(", ")],
    ...(item.waived ?? []).map(({ check, reason }) => ["Waived", `${check}: ${reason}`]),
    ["Calls", item.calls !== undefined && whole(item.calls)],
    ...(item.notes ?? []).map((note) => ["Note", note]),
    ["Tests", item.tests !== undefined && whole(item.tests)],
    ["Largest error", item.max_abs_error !== undefined && real(item.max_abs_error)],
    ...measured.map(([metric, { title, in_bytes }]) => [title, [
      whole(item.metrics[metric]), in_bytes && " bytes", change(item, metric, limits),
    ]]),
    ["Log", item.log && (LOG_NAME.test(item.log) ? el("a", { href: item.log }, item.log) : item.log)],
  ].filter(([, value]) => value);
}

function testsOf(tests) {
  if (!tests?.length) return null;
  const host = el("div");
  const rank = (test) => ["pass", "skip"].indexOf(test.status);
  paged(host, "tests", [...tests].sort((a, b) => rank(a) - rank(b)), (page) => table(
    [column("Test"), column("Result")],
    page.map((test) => el("tr", {},
      el("th", { scope: "row" }, test.name),
      el("td", {},
        el("span", { class: `chip ${toneOf(test.status)}` }, mark(test.status), test.status),
        test.message && el("pre", {}, test.message)))),
  ));
  return el("section", { class: "tests" }, el("h3", {}, "Tests"), host);
}

// The matrix has one chip for them all.
function otherInputSets(item) {
  const model = (each) => each.id.slice(0, each.id.lastIndexOf("/"));
  return el("div", { class: "chips input-sets" }, cases.filter((each) => model(each) === model(item)).map((each) =>
    caseButton(each, view, { class: `chip ${toneOf(each.status)}`, title: each.id },
      mark(each.status), el("span", { class: "unseen" }, `${each.status} `), each.inputs)));
}

function detailOf(item, limits) {
  const facts = factsOf(item, limits);
  return [
    el("div", { class: "chips" },
      el("span", { class: `chip ${toneOf(item.status)}` }, mark(item.status), item.status),
      item.partial && el("span", { class: "chip mild" }, "partial check"),
      item.standIn && el("span", { class: "chip mild" }, item.standIn)),
    el("h2", {}, item.id),
    item.values && otherInputSets(item),
    item.message && el("pre", {}, item.message),
    (item.warnings ?? []).map((warning) => el("p", { class: "warning" }, `Warning: ${warning}`)),
    item.command && commandBox(item.command),
    testsOf(item.test_results),
    callPlot(item.error_by_call),
    (item.details?.outputs ?? []).map(outputPlot),
    layerPlot(item.details?.layers),
    facts.length > 0 && [
      el("h3", {}, "Facts"),
      el("dl", {}, facts.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)])),
    ],
    profileOf(item),
  ];
}
