// Marks on a clip: over its spectrogram or traces, with its sound or video.
import { inWords } from "./step-player.js";
import { canvas, clamp, editor, example, say, spoken } from "./editor.js";

const [media, scroller, playhead, position, tags] = ["media", "scroller", "playhead", "position", "tags"].map((id) => document.getElementById(id));
const lengthS = example.duration_s;
const overlaps = example.sense === "sound";
const SHORTEST_S = 0.1;
let [timeS, zoom] = [0, clamp(lengthS / 300, 1, 12)];
let beganS; // of a mark that the keyboard is making

const lanes = () => (overlaps ? [...new Set(page.state.marks.map((mark) => mark.label))].sort() : []);
const page = editor({
  isFlat: true,
  box(mark) {
    const [lane, count] = [Math.max(lanes().indexOf(mark.label), 0), Math.max(lanes().length, 3)];
    return [mark.start_s / lengthS, lane / count, mark.end_s / lengthS, (lane + 1) / count];
  },
  shape: ([x1, , x2]) => ({ start_s: x1 * lengthS, end_s: x2 * lengthS }),
  isLargeEnough: (mark) => mark.end_s - mark.start_s >= SHORTEST_S,
  describe: (mark) => `${inWords(mark.start_s)} to ${inWords(mark.end_s)}`,
  reveal: (mark) => seek(mark.start_s),
  touched: ([x]) => seek(x * lengthS),
  added: () => (page.state.tags = page.state.tags.filter((tag) => overlaps && tag !== "background")),
  drawn: () => (tags.textContent = page.state.tags.length ? `The whole clip: ${page.state.tags.map(spoken).join(", ")}` : ""),
});

function show() {
  canvas.style.width = `${100 * zoom}%`;
  playhead.style.left = `min(${(100 * timeS) / lengthS}%, 100% - 2px)`;
  position.textContent = `${inWords(timeS)} / ${inWords(lengthS)}`;
  const x = playhead.offsetLeft - scroller.scrollLeft;
  if (x < 0 || x > scroller.clientWidth) scroller.scrollLeft += x - scroller.clientWidth / 4;
}

function drawAxis() {
  const room = canvas.clientWidth / 70;
  const stepS = [0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1200].find((each) => lengthS / each <= room);
  const ticks = Array.from({ length: Math.ceil((lengthS * (1 - 0.7 / room)) / stepS) }, (_, n) => Object.assign(document.createElement("small"), { textContent: inWords(n * stepS).replace(/\.0$/, "") }));
  ticks.forEach((tick, n) => (tick.style.left = `${(100 * n * stepS) / lengthS}%`));
  document.getElementById("axis").replaceChildren(...ticks);
}

function seek(toS) {
  timeS = clamp(toS, 0, lengthS);
  if (media) media.currentTime = timeS;
  show();
}

function follow() {
  timeS = Math.min(media.currentTime, lengthS);
  show();
  if (!media.paused) requestAnimationFrame(follow);
}

/** Of the chosen mark, or else of a new one. */
function setEdge(edge) {
  const mark = beganS === undefined && page.chosen;
  const shape = { start_s: mark ? mark.start_s : (beganS ?? 0), end_s: mark ? mark.end_s : lengthS, [edge]: timeS };
  if (!mark && edge === "start_s") {
    beganS = timeS;
    return say(`It starts at ${inWords(timeS)}. Now say where it ends.`);
  }
  if (shape.end_s - shape.start_s < SHORTEST_S) return say("The end must come after the start.", true);
  beganS = undefined;
  if (mark) return page.change(() => Object.assign(mark, shape));
  page.add(shape);
  page.choose(undefined); // so that the next start is a new mark's
}

/** A weak label takes the place of the marks of its class. */
function tagWhole() {
  const { label, state } = page;
  if (!label) return say("Name a class first.", true);
  page.change(() => {
    const others = state.tags.filter((tag) => overlaps && tag !== label && ![tag, label].includes("background"));
    state.tags = state.tags.includes(label) ? others : [...others, label];
    state.marks = state.marks.filter((mark) => overlaps && ![mark.label, "background"].includes(label));
  });
  page.choose(undefined);
}

function zoomBy(factor) {
  zoom = clamp(zoom * factor, 1, Math.max(lengthS / 5, 1));
  show();
}

Object.assign(page.keys, {
  " ": () => (media?.paused ? media.play().catch(() => say("This browser cannot play it.", true)) : media?.pause()),
  arrowleft: ({ shiftKey }) => seek(timeS - (shiftKey ? 5 : 0.5)),
  arrowright: ({ shiftKey }) => seek(timeS + (shiftKey ? 5 : 0.5)),
  i: () => setEdge("start_s"),
  o: () => setEdge("end_s"),
  w: tagWhole,
  "+": () => zoomBy(2),
  "-": () => zoomBy(0.5),
  enter: () => page.finish({ state: "labelled", is_complete: true }),
  d: () => page.finish({ state: "labelled", is_complete: false }),
});
media?.addEventListener("play", follow);
new ResizeObserver(drawAxis).observe(canvas);
page.draw();
show();
