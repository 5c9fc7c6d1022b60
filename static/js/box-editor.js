// Boxes on a photo, or on the frames of a clip.
import { areaOf, canvas, clamp, editor, example, mediaUrl, say } from "./editor.js";
import { follower } from "./following.js";

const [picture, position] = [canvas.querySelector("img"), document.getElementById("position")];
const NUDGE = 0.01;
let frame = 0;

const page = editor({
  box: (mark) => mark.frame === frame && mark.box,
  shape: (box) => ({ frame, box }),
  isLargeEnough: ({ box: [x1, y1, x2, y2] }) => Math.min(x2 - x1, y2 - y1) >= NUDGE / 2,
  describe: ({ box }) => `${Math.round(50 * (box[0] + box[2]))}% across, ${Math.round(50 * (box[1] + box[3]))}% down`,
  drawn() {
    if (position) position.textContent = `Frame ${frame + 1} of ${example.frames}`;
    placeNames();
  },
});
const { state } = page;

function open(number) {
  frame = clamp(number, 0, example.frames - 1);
  picture.src = mediaUrl(frame);
  page.choose(undefined);
}

function nudge(x, y, { shiftKey }) {
  const mark = page.chosen;
  if (!mark) return say("Choose a box first.");
  const box = mark.box.map((edge, n) => clamp(edge + (shiftKey && n < 2 ? 0 : [x, y][n % 2] * NUDGE), 0, 1));
  if (box[2] - box[0] >= NUDGE && box[3] - box[1] >= NUDGE) page.change(() => (mark.box = box));
}

const shared = (a, b) => areaOf(a.map((edge, n) => (n < 2 ? Math.max : Math.min)(edge, b[n])));
const overlap = (a, b) => shared(a, b) / (areaOf(a) + areaOf(b) - shared(a, b));

/** Each at the corner of its box where it covers least of the others. The smallest box chooses first. */
function placeNames() {
  const taken = [];
  const cost = (spot) => taken.reduce((sum, each) => sum + shared(each, spot), 0);
  const places = [...canvas.querySelectorAll(".mark")].reverse().map((mark) => {
    const { offsetLeft: x, offsetTop: y, offsetWidth, offsetHeight, firstChild: name } = mark;
    const [width, height] = [name.offsetWidth, name.offsetHeight];
    const spots = [y - height, y + offsetHeight, y, y + offsetHeight - height].flatMap((top) =>
      [x, x + offsetWidth - width].map((left) => [clamp(left, 0, canvas.clientWidth - width), clamp(top, 0, canvas.clientHeight - height)]),
    );
    const best = spots.map(([left, top]) => [left, top, left + width, top + height]).reduce((a, b) => (cost(b) < cost(a) ? b : a));
    taken.push(best);
    return [name, { left: `${best[0] - x - mark.clientLeft}px`, top: `${best[1] - y - mark.clientTop}px` }];
  });
  for (const [name, place] of places) Object.assign(name.style, place);
}

/** Into each later frame, in place of any box that is there, until the thing is lost. */
async function carry() {
  const [mark, carried] = [page.chosen, []];
  if (!mark) return say("Choose a box first.");
  say("Following it");
  const next = await follower(mediaUrl(mark.frame), mark.box);
  for (let number = mark.frame + 1, box; number < example.frames && (box = await next(mediaUrl(number))); number += 1) {
    carried.push({ label: mark.label, frame: number, box });
  }
  if (!carried.length) return say("It could not be followed into the next frame.", true);
  const isReplaced = (old) => carried.some((each) => each.frame === old.frame && overlap(each.box, old.box) > 0.5);
  page.change(() => (state.marks = [...state.marks.filter((old) => !isReplaced(old)), ...carried]), `It was followed as far as frame ${carried.at(-1).frame + 1}.`);
}

/** Each frame is shown before the clip is done. */
function onward() {
  const unseen = [...Array(example.frames).keys()].find((number) => !state.seen.includes(number));
  if (unseen === undefined) return page.finish({ state: "labelled", is_complete: true });
  page.save({}, "Check this frame too.");
  open(unseen);
}

Object.assign(page.keys, {
  ",": () => open(frame - 1),
  ".": () => open(frame + 1),
  b: () => page.add({ frame, box: [0.35, 0.35, 0.65, 0.65] }),
  c: carry,
  e: () => (page.change(() => (state.marks = state.marks.filter((mark) => mark.frame !== frame))), page.choose(undefined)),
  arrowleft: (event) => nudge(-1, 0, event),
  arrowright: (event) => nudge(1, 0, event),
  arrowup: (event) => nudge(0, -1, event),
  arrowdown: (event) => nudge(0, 1, event),
  enter: onward,
});
picture.addEventListener("load", () => (state.seen = [...new Set([...state.seen, frame])]));
picture.addEventListener("error", () => say("The picture could not be loaded.", true));
new ResizeObserver(placeNames).observe(canvas);
open(0);
