// The Activity page: which stretch of time is shown, kept in the URL and kept up to date.
import { call } from "./api.js";
import { clockIn } from "./clock.js";
import { draw } from "./gantt.js";
import { withPlan } from "./plan.js";
import { spanPanel } from "./span-panel.js";

const LEAST_S = 2;
const MOST_S = 366 * 86400;

const [section, gantt, details, rangeText, day] = ["timeline", "gantt", "details", "range", "day"].map((id) => document.getElementById(id));
const filters = section.querySelectorAll("[data-filter]");
const clock = clockIn(section.dataset.zone);
const panel = spanPanel(document.getElementById("span"), { url: section.dataset.spans, clock, onChange: redraw });
// With no start and end in it, the chart follows the latest recording.
const query = new URLSearchParams(location.search);
let timeline;
let isLoading = false;
let isStale = false;
let isDragging = false;

const shown = () => (query.has("start") ? ["start", "end"].map((edge) => Number(query.get(edge))) : [timeline.start_ts, timeline.end_ts]);
const middle = () => (shown()[0] + shown()[1]) / 2;

function shownQuery() {
  return new URLSearchParams({ ...Object.fromEntries(query), start: timeline.start_ts, end: timeline.end_ts });
}

/** One request at a time; whatever changes meanwhile is fetched next. */
async function load() {
  isStale = true;
  if (isLoading || isDragging) return;
  isLoading = true;
  isStale = false;
  try {
    if (!window.Plotly) throw new Error("reload the page.");
    const [observed, plan] = [section.dataset.timeline, section.dataset.plan].map((url) => call("GET", `${url}?${query}`));
    // A slow plan does not hold up the first sight of the chart.
    if (!timeline && !(await Promise.race([plan, observed.then(() => new Promise((resolve) => setTimeout(resolve, 100)))]))) await present(await observed);
    const [fetched, planned] = await Promise.all([observed, plan]);
    isStale ||= isDragging;
    if (!isDragging) await present(withPlan(fetched, planned));
  } catch (error) {
    rangeText.textContent = `The chart could not be loaded: ${error.message}`;
    if (error.status === 400 && query.size) change(Object.fromEntries([...query.keys()].map((name) => [name, null])));
  }
  isLoading = false;
  if (isStale) load();
}

async function present(fetched) {
  const isFirst = !timeline;
  timeline = fetched;
  rangeText.textContent = clock.describe(timeline.start_ts, timeline.end_ts) + (timeline.aside ?? "");
  for (const key of section.querySelectorAll(".key.planned, .key.slipped")) key.hidden = !timeline.hasPlan;
  if (document.activeElement !== day) day.value = clock.iso(middle()).slice(0, 10);
  await redraw();
  if (isFirst) listenToChart();
  await htmx.ajax("GET", `${section.dataset.details}?${shownQuery()}`, { source: details, target: details });
}

function redraw() {
  return timeline && draw(gantt, timeline, { clock, ...panel.state() });
}

function showFilters() {
  for (const select of filters) select.value = query.get(select.dataset.filter) ?? "";
}

function change(values) {
  query.delete("page");
  for (const [name, value] of Object.entries(values)) value ? query.set(name, value) : query.delete(name);
  history.replaceState(null, "", `?${query}`);
  showFilters();
  load();
}

function show(start, end) {
  const half = Math.min(MOST_S, Math.max(LEAST_S, end - start)) / 2;
  const centre = (start + end) / 2;
  change({ start: (centre - half).toFixed(2), end: (centre + half).toFixed(2) });
}

function zoom(factor, about = middle()) {
  show(...shown().map((ts) => about + (ts - about) * factor));
}

function showDays(count, about) {
  const before = Math.floor(count / 2);
  show(clock.midnight(about, -before), clock.midnight(about, count - before));
}

/** Where to zoom in to: the activity nearest to the middle, since empty time shows nothing. */
function nearestActivity() {
  const centre = middle();
  const bars = timeline.lanes.flatMap((lane) => lane.rows.flatMap((row) => row.bars));
  const points = bars.map((bar) => Math.min(Math.max(centre, bar.start_ts), bar.end_ts));
  return points.sort((a, b) => Math.abs(a - centre) - Math.abs(b - centre))[0] ?? centre;
}

function listenToChart() {
  gantt.on("plotly_click", ({ points: [{ customdata: bar }] }) => bar && (bar.span ? panel.play(bar.span) : show(bar.start_ts - (bar.end_ts - bar.start_ts) / 20, bar.start_ts + Math.min(bar.end_ts - bar.start_ts, (shown()[1] - shown()[0]) / 2) * 1.05)));
  gantt.on("plotly_selected", (selection) => selection?.range && panel.marked(selection.range.x));
  gantt.on("plotly_relayout", (changed) => "xaxis.range[0]" in changed && show(changed["xaxis.range[0]"], changed["xaxis.range[1]"]));
  // Redrawing under a finger would lose the drag, or the click.
  gantt.addEventListener("pointerdown", () => (isDragging = true));
  for (const lift of ["pointerup", "pointercancel"]) {
    addEventListener(lift, () =>
      setTimeout(() => {
        isDragging = false;
        if (isStale) load();
      }, 50),
    );
  }
  gantt.addEventListener("wheel", zoomByWheel, { passive: false });
}

function zoomByWheel(event) {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  const { left, width } = gantt.querySelector(".nsewdrag").getBoundingClientRect();
  const [start, end] = shown();
  zoom(Math.exp(Math.max(-50, Math.min(50, event.deltaY)) / 150), start + ((end - start) * (event.clientX - left)) / width);
}

section.addEventListener("click", ({ target }) => {
  const button = target.closest("button")?.dataset;
  if (!button || !timeline) return;
  const [start, end] = shown();
  if (button.pan) show(...shown().map((ts) => ts + button.pan * (end - start) * (end - start > 80000 ? 1 : 0.5)));
  if (button.zoom) zoom(Number(button.zoom));
  if (button.days) showDays(Number(button.days), nearestActivity());
  if (button.seconds) show(nearestActivity() - button.seconds / 2, nearestActivity() + button.seconds / 2);
  if ("latest" in button) change({ start: null, end: null });
  if ("add" in button) panel.add(shownQuery());
});

details.addEventListener("click", (event) => {
  const span = event.target.closest("[data-span]");
  const page = event.target.closest(".pager a");
  if (span) panel.play(span.dataset.span);
  if (page) {
    event.preventDefault();
    change({ page: new URL(page.href).searchParams.get("page") });
  }
});

showFilters();
for (const select of filters) select.addEventListener("change", () => change({ [select.dataset.filter]: select.value }));
day.addEventListener("change", () => day.value && day.validity.valid && showDays(1, clock.noon(day.value)));
for (const kind of ["spans", "recording", "crews", "plan"]) document.body.addEventListener(`live:${kind}`, load);
// A camera that sees no work sends no event, yet its watched time grows.
document.body.addEventListener("live:tick", () => timeline?.end_ts > Date.now() / 1000 - 60 && load());
document.body.addEventListener("uploaded", () => change({ start: null, end: null }));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
addEventListener("resize", redraw);
load();
