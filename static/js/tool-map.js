// A scan's page: its views, the list of pins beside them, and what a click on the map does.
import { call } from "./api.js";
import { orbitView, planView } from "./map-views.js";

const byId = (id) => document.getElementById(id);
const [page, viewer, panel, said, fault] = ["tool-map", "viewer", "panel", "said", "fault"].map(byId);
const { scan, api } = page.dataset;
const views = { orbit: orbitView(byId("orbit"), pick), plan: planView(byId("plan"), pick) };
const HINTS = {
  "": "Click a pin for its photo. Drag to move, and scroll or pinch to zoom.",
  measure: "Click two places.",
  add: "Choose the tool, then click where it lies.",
  move: "Click where it really lies.",
  walkway: "Click its corners in turn, then save it.",
};
const state = { map: {}, marks: [] };
let [view, mode, shownData, shownPanel] = ["orbit", ""];
let drawing = Promise.resolve();

function draw() {
  drawing = drawing.then(async () => {
    if (!state.floats) return;
    await views[view](state);
    viewer.dataset.drawn = view;
  }).catch((error) => showFault(`The map cannot be drawn. ${error.message}`));
}

function showFault(text) {
  Object.assign(fault, { textContent: text, hidden: !text });
}

function press(kind, value) {
  for (const button of document.querySelectorAll(`button[data-${kind}]`)) button.setAttribute("aria-pressed", button.dataset[kind] === value);
}

function setView(name) {
  view = name;
  press("view", view);
  for (const each in views) byId(each).hidden = each !== view;
  if (byId(view).layout) Plotly.Plots.resize(byId(view));
  draw();
}

function setMode(name) {
  [mode, state.marks] = [name, []];
  press("mode", mode);
  Object.assign(said, { textContent: HINTS[mode], className: "muted" });
  for (const each of viewer.querySelectorAll("[data-in]")) each.hidden = each.dataset.in !== mode;
  if (mode) viewer.scrollIntoView({ block: "nearest" });
  mode === "walkway" ? setView("plan") : draw();
}

async function send(method, url, json) {
  showFault("");
  try {
    const answer = await call(method, url, { json });
    document.body.dispatchEvent(new Event("live:scan"));
    return answer;
  } catch (error) {
    showFault(`Not saved. ${error.message}`);
  }
}

async function pick({ at, pin }) {
  const pinned = state.map.pins.find((each) => each.id === pin)?.at;
  if (mode === "measure") return measure(pinned ?? at);
  if (mode === "walkway") return at && state.marks.push(at.slice(0, 2)) && draw();
  if (!mode) return pin && choose(pin);
  if (!at || (mode === "add" && !byId("new-label").reportValidity())) return;
  if (mode === "move" && view === "plan") at[2] = state.map.pins.find((each) => each.id === state.chosen)?.at[2] ?? 0;
  const saved = await (mode === "add" ? send("POST", page.dataset.pins, { scan, label: byId("new-label").value, plan_m: at }) : send("PATCH", `${page.dataset.pins}${state.chosen}/`, { plan_m: at }));
  if (saved) [setMode(""), choose(saved.id, false)];
}

function measure(at) {
  state.marks = state.marks.length === 1 ? [...state.marks, at] : [at];
  const [dx, dy, dz] = at.map((each, n) => each - state.marks[0][n]);
  const rise = Math.abs(dz) >= 0.02 ? ` (${Math.hypot(dx, dy).toFixed(2)} m across, ${Math.abs(dz).toFixed(2)} m in height)` : "";
  const isDone = state.marks.length === 2;
  Object.assign(said, { textContent: isDone ? `${Math.hypot(dx, dy, dz).toFixed(2)} m${rise}` : "Now the other end.", className: isDone ? "reading" : "muted" });
  draw();
}

async function choose(id, isWanted = true) {
  state.chosen = id;
  history.replaceState(null, "", `#pin-${id}`);
  if (mode === "move") setMode("");
  draw();
  await showPanel();
  if (isWanted) panel.scrollIntoView({ block: "nearest" });
}

/** Only when it has changed, so that what somebody is typing stays. */
async function showPanel() {
  const { chosen } = state;
  for (const link of document.querySelectorAll("#pins a")) link.ariaCurrent = link.hash === `#pin-${chosen}` ? "true" : null;
  const answer = chosen && (await fetch(page.dataset.panel.replace(/0\/$/, `${chosen}/`)));
  const html = answer?.ok && !answer.redirected ? await answer.text() : "";
  if (chosen !== state.chosen || html === shownPanel) return;
  const hadFocus = panel.contains(document.activeElement);
  panel.innerHTML = shownPanel = html;
  if (hadFocus) panel.focus({ preventScroll: true });
  press("mode", mode);
}

/** The page around the map has been fetched again. */
async function refresh() {
  const text = byId("map-data").textContent;
  if (!state.chosen && !JSON.parse(text).analysis) state.chosen = Number(document.querySelector("#pins a")?.hash.slice(5)) || undefined;
  showPanel();
  if (text === shownData) return;
  const map = JSON.parse((shownData = text));
  const isNew = map.analysis !== state.map.analysis;
  state.map = isNew ? map : { ...map, traces: state.map.traces };
  viewer.hidden = !map.analysis;
  if (isNew && map.analysis) {
    Object.assign(state, { floats: undefined, planUrl: `${api}plan/?v=${map.analysis}` });
    const floats = new Float32Array(await (await fetch(`${api}cloud/?v=${map.analysis}`)).arrayBuffer());
    if (state.map.analysis === map.analysis) state.floats = floats;
  }
  draw();
}

document.addEventListener("click", (event) => {
  const [link, button] = [event.target.closest("#pins a"), event.target.closest("button")?.dataset];
  if (link) [event.preventDefault(), choose(Number(link.hash.slice(5)))];
  else if (button?.view) setView(button.view);
  else if (button?.mode) setMode(button.mode === mode ? "" : button.mode);
  else if (event.target.id === "back") [state.marks.pop(), draw()];
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const fields = Object.fromEntries(new FormData(form));
  if (!form.dataset.call && form.id !== "walkway") return;
  event.preventDefault();
  if (form.dataset.call) return send(...form.dataset.call.split(" "), fields);
  if (state.marks.length < 3) return showFault("A walkway needs three corners or more.");
  if (await send("POST", page.dataset.walkways, { ...fields, scan, outline: state.marks })) setMode("");
});

document.addEventListener("keydown", ({ key }) => key === "Escape" && mode && setMode(""));
document.addEventListener("htmx:afterSettle", refresh);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
state.chosen = Number(location.hash.match(/^#pin-(\d+)$/)?.[1]) || undefined;
setMode("");
if (!document.createElement("canvas").getContext("webgl")) setView("plan");
refresh().then(() => state.chosen && choose(state.chosen));
