import { FUTURE, Model, NEITHER, PAST } from "./model.js";
import { draw, HEADER, MAX_ROW, measure } from "./draw.js";

// Text from the log reaches the page only through textContent and the canvas.

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {(id: string, text: string) => void} */
const say = (id, text) => { element(id).textContent = text; };
/** @type {(n: number, noun: string) => string} */
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : noun.endsWith("h") ? "es" : "s"}`;

/** @type {import("./model.js").Data[]} */
const executions = JSON.parse(element("data").textContent ?? "");
const scroller = element("scroller");
const canvas = /** @type {HTMLCanvasElement} */ (element("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
const chooser = /** @type {HTMLSelectElement} */ (element("execution"));
const searchBox = /** @type {HTMLInputElement} */ (element("search"));

let model = new Model(executions[0]);
let rowHeight = MAX_ROW;
let frame = 0;

function redraw() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    const width = scroller.clientWidth, height = scroller.clientHeight, scale = devicePixelRatio;
    if (canvas.width !== Math.round(width * scale) || canvas.height !== Math.round(height * scale)) {
      Object.assign(canvas, { width: Math.round(width * scale), height: Math.round(height * scale) });
      Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    }
    pen.setTransform(scale, 0, 0, scale, 0, 0);
    draw(pen, model, { width, height, left: scroller.scrollLeft, top: scroller.scrollTop, rowHeight });
  });
}

function resize() {
  const height = Math.max(scroller.clientHeight, HEADER + model.shown.length * rowHeight);
  Object.assign(element("extent").style, { width: `${measure(model, scroller.clientWidth).width}px`, height: `${height}px` });
  redraw();
}

/**
 * Sets the height of a row, and keeps in place what is at a height on the screen.
 * @type {(wanted: number, y?: number) => void}
 */
function zoom(wanted, y = (HEADER + scroller.clientHeight) / 2) {
  const row = (scroller.scrollTop + y - HEADER) / rowHeight;
  const fit = (scroller.clientHeight - HEADER) / Math.max(model.shown.length, 1);
  rowHeight = Math.min(MAX_ROW, Math.max(wanted, fit, 1e-4));
  resize();
  scroller.scrollTop = row * rowHeight - (y - HEADER);
}

/** @param {number} event or -1 for none */
function choose(event) {
  model.choose(event);
  const { data } = model, some = event >= 0;
  say("name", some ? model.name(event) : "No event chosen");
  say("place", some ? `${data.files[data.file[event]]}:${data.line[event]}` : "Click an event to see its past, its future and what is concurrent with it.");
  say("fault", data.faults[event] ?? "");
  say("lines", data.lines[event] ?? "");
  for (const [id, relation] of Object.entries({ past: PAST, future: FUTURE, neither: NEITHER })) say(id, model.count(relation).toLocaleString("en"));
  element("legend").hidden = element("lines").hidden = !some;
  redraw();
}

/** @param {number} event to choose and scroll to, if not -1 */
function goTo(event) {
  if (event < 0) return;
  choose(event);
  const top = model.rowOf[event] * rowHeight, room = scroller.clientHeight - HEADER;
  if (top < scroller.scrollTop || top + rowHeight > scroller.scrollTop + room) scroller.scrollTop = top - room / 2;
}

function search() {
  const found = model.search(searchBox.value);
  say("matches", searchBox.value ? counted(found, "match") : "");
  redraw();
}

function showHosts() {
  const atTop = model.shown[Math.floor(scroller.scrollTop / rowHeight)] ?? 0;
  model.hidden = [...element("hosts").querySelectorAll("input")].map((box) => !box.checked);
  model.arrange();
  resize();
  scroller.scrollTop = model.shown.findIndex((event) => event >= atTop) * rowHeight;
  search();
}

/** @type {(name: string, host: number) => HTMLElement} */
function hostSwitch(name, host) {
  const label = document.createElement("label"), box = document.createElement("input");
  Object.assign(box, { type: "checkbox", checked: true });
  box.style.accentColor = model.data.colours[host % model.data.colours.length];
  box.addEventListener("change", showHosts);
  label.append(box, ` ${name}`);
  return label;
}

function showExecution() {
  model = new Model(executions[chooser.selectedIndex]);
  const { data } = model, faults = Object.keys(data.faults).length;
  say("summary", [counted(data.hosts.length, "host"), counted(model.size, "event"), counted(data.sends.length, "message")].join(", "));
  say("neither-name", data.lamport ? "unknown: Lamport stamps cannot tell" : "concurrent");
  say("next-fault", `${counted(faults, "event")} at fault`);
  element("next-fault").hidden = faults === 0;
  element("hosts").replaceChildren(...data.hosts.map(hostSwitch));
  rowHeight = MAX_ROW;
  resize();
  scroller.scrollTo(0, 0);
  choose(-1);
  search();
}

chooser.append(...executions.map((data, i) => new Option(data.label || `Execution ${i + 1}`)));
chooser.hidden = executions.length === 1;
chooser.addEventListener("change", showExecution);
searchBox.addEventListener("input", search);
searchBox.addEventListener("keydown", (key) => {
  if (key.key !== "Enter") return;
  key.preventDefault();
  goTo(model.next(key.shiftKey ? -1 : 1, (event) => model.matches[event] === 1));
});
element("next-fault").addEventListener("click", () => goTo(model.next(1, (event) => event in model.data.faults)));
for (const [id, checked] of Object.entries({ "show-all": true, "show-none": false })) {
  element(id).addEventListener("click", () => {
    element("hosts").querySelectorAll("input").forEach((box) => { box.checked = checked; });
    showHosts();
  });
}
element("zoom-in").addEventListener("click", () => zoom(rowHeight * 1.5));
element("zoom-out").addEventListener("click", () => zoom(rowHeight / 1.5));
element("zoom-fit").addEventListener("click", () => zoom(0));
scroller.addEventListener("scroll", redraw);
scroller.addEventListener("wheel", (wheel) => {
  if (!wheel.ctrlKey) return;
  wheel.preventDefault();
  zoom(rowHeight * 1.005 ** -wheel.deltaY, wheel.offsetY);
}, { passive: false });
scroller.addEventListener("keydown", (key) => {
  if (key.key === "Escape") choose(-1);
  if (key.key !== "ArrowDown" && key.key !== "ArrowUp") return;
  key.preventDefault();
  goTo(model.next(key.key === "ArrowDown" ? 1 : -1, () => true));
});
canvas.addEventListener("click", (click) => {
  const event = click.offsetY < HEADER ? -1 : model.shown[Math.floor((click.offsetY - HEADER + scroller.scrollTop) / rowHeight)] ?? -1;
  choose(event === model.chosen ? -1 : event);
});
new ResizeObserver(resize).observe(scroller);
showExecution();
