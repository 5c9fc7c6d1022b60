// Draws a zone's outline with mouse, touch or keyboard, into the form's hidden field.

const editor = document.getElementById("editor");
const field = document.getElementById(editor.dataset.outline);
const tools = document.getElementById("tools");
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ON_AN_EDGE_PX = 14;
const EDGE_SNAP = 0.012; // so that a zone can reach the very edge of the picture

let corners = field.value.split(" ").filter(Boolean).map((pair) => pair.split(",").map(Number));
let current = corners.length - 1;
// A new outline follows the order of the clicks. A finished one takes a corner into its nearest side.
let isNew = corners.length < 3;

const within = (share) => Math.round(Math.min(1, Math.max(0, share)) * 1e4) / 1e4;
const snapped = (share) => (share < EDGE_SNAP ? 0 : share > 1 - EDGE_SNAP ? 1 : within(share));
const handles = () => [...editor.querySelectorAll("button")];

function pointed({ clientX, clientY }) {
  const { left, top, width, height } = editor.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map(snapped);
}

function show() {
  field.value = corners.join(" ");
  editor.querySelector("polygon").setAttribute("points", field.value);
  for (const spare of handles().slice(corners.length)) spare.remove();
  corners.forEach(([x, y], n) => {
    const handle = handles()[n] ?? editor.appendChild(document.createElement("button"));
    Object.assign(handle.style, { left: `${100 * x}%`, top: `${100 * y}%` });
    handle.ariaLabel = `Corner ${n + 1}: ${Math.round(100 * x)}% across, ${Math.round(100 * y)}% down`;
    handle.ariaCurrent = n === current;
  });
  tools.querySelector("[data-remove]").disabled = tools.querySelector("[data-clear]").disabled = !corners.length;
  tools.querySelector("[role=status]").textContent = corners.length < 3 ? `${3 - corners.length} more needed` : `${corners.length} corners`;
}

/** For each side, how many pixels it is from the point. */
function distances(point) {
  const { width, height } = editor.getBoundingClientRect();
  const from = ([x, y]) => [(x - point[0]) * width, (y - point[1]) * height];
  return corners.map((corner, n) => {
    const [[ax, ay], [bx, by]] = [from(corner), from(corners[(n + 1) % corners.length])];
    const along = within(-(ax * (bx - ax) + ay * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2 || 1));
    return Math.hypot(ax + along * (bx - ax), ay + along * (by - ay));
  });
}

function add(point, after) {
  corners.splice((current = after + 1), 0, point);
  show();
  handles()[current].focus({ preventScroll: true });
}

function remove() {
  corners.splice(current, 1);
  current = Math.min(Math.max(current - 1, 0), corners.length - 1);
  isNew ||= corners.length < 3;
  show();
  (handles()[current] ?? tools.querySelector("[data-add]")).focus({ preventScroll: true });
}

editor.addEventListener("click", (event) => {
  if (event.target.closest("button")) return;
  const away = distances(pointed(event));
  const nearest = Math.min(...away);
  const isIntoASide = corners.length >= 3 && (!isNew || nearest < ON_AN_EDGE_PX);
  add(pointed(event), isIntoASide ? away.indexOf(nearest) : corners.length - 1);
});
editor.addEventListener("focusin", ({ target }) => {
  current = handles().indexOf(target);
  show();
});
editor.addEventListener("pointerdown", ({ target, pointerId }) => {
  if (!handles().includes(target)) return;
  target.setPointerCapture(pointerId);
  target.focus({ preventScroll: true });
});
editor.addEventListener("pointermove", (event) => {
  if (!event.target.hasPointerCapture(event.pointerId) || !handles().includes(event.target)) return;
  corners[handles().indexOf(event.target)] = pointed(event);
  show();
});
editor.addEventListener("keydown", (event) => {
  const step = STEPS[event.key];
  if (step) corners[current] = corners[current].map((share, axis) => within(share + step[axis] * (event.shiftKey ? 0.05 : 0.01)));
  else if (["Delete", "Backspace"].includes(event.key)) remove();
  else return;
  event.preventDefault();
  show();
});
tools.addEventListener("click", ({ target }) => {
  if ("remove" in target.dataset) remove();
  if ("clear" in target.dataset) [corners, current, isNew] = [[], -1, true];
  if ("add" in target.dataset) {
    const next = corners[(current + 1) % corners.length];
    if (corners.length < 3) add([[0.35, 0.75], [0.5, 0.45], [0.65, 0.75]][corners.length], corners.length - 1);
    else add(corners[current].map((share, axis) => within((share + next[axis]) / 2)), current);
  }
  show();
});
show();
