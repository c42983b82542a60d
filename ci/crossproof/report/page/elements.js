// Makes elements and formats numbers. Data enters the page only as text nodes and attribute values.

const data = JSON.parse(document.getElementById("data").textContent);
const METRICS = data.metrics;
const LOOKS = new Map([["pass", ["good", "✓"]], ["xfail", ["mild", "!"]], ["skip", ["plain", "–"]]]);
const GROUPED = new Intl.NumberFormat("en");

const byId = (id) => document.getElementById(id);
const toneOf = (status) => LOOKS.get(status)?.[0] ?? "bad";
const markOf = (status) => LOOKS.get(status)?.[1] ?? "✕";
const whole = (number) => GROUPED.format(number);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") element.addEventListener("click", value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  return setChildren(element, children);
}

function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const el = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const button = (attributes, ...children) => el("button", { type: "button", ...attributes }, children);
const column = (title, kind) => el("th", { scope: "col", class: kind }, title);
const table = (headings, rows, kind) =>
  el("table", { class: kind }, el("thead", {}, el("tr", {}, headings)), el("tbody", {}, rows));
const mark = (status) => el("span", { "aria-hidden": "true" }, `${markOf(status)} `);

function amount(metric, value) {
  if (value === undefined) return "–";
  if (!METRICS[metric].in_bytes) return whole(value);
  for (const [unit, scale] of [["GiB", 2 ** 30], ["MiB", 2 ** 20], ["KiB", 2 ** 10]]) {
    if (value >= scale) return `${Number((value / scale).toFixed(1))} ${unit}`;
  }
  return `${value} B`;
}

function real(value, digits = 3) {
  if (value === null || value === undefined) return "not finite";
  if (Number.isSafeInteger(value) && Math.abs(value) < 10 ** (digits + 3)) return String(value);
  const rounded = Number(value.toPrecision(digits));
  return Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e6 ? rounded.toExponential() : String(rounded);
}

// In percent, or undefined with nothing to compare.
function growth(item, metric) {
  const [then, now] = [item.baseline?.[metric], item.metrics?.[metric]];
  if (then === undefined || now === undefined) return undefined;
  return now === then ? 0 : (100 * (now - then)) / then;
}

function change(item, metric, limits) {
  const percent = growth(item, metric);
  if (!percent) return null;
  const difference = Math.abs(item.metrics[metric] - item.baseline[metric]);
  const limit = data.otherToolchains.includes(item.target) ? undefined : limits?.[metric];
  const tone = percent < 0 ? "good" : percent > (limit ?? Infinity) ? "bad" : "plain";
  const sign = percent < 0 ? "−" : "+";
  const telling = Number.isFinite(percent) && Math.abs(percent) >= 0.1;
  const text = telling ? `${Math.abs(percent).toFixed(1)}%` : amount(metric, difference);
  return el("span", { class: `change ${tone}`, title: `was ${whole(item.baseline[metric])}` }, sign + text);
}
