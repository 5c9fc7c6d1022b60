// What the two editors share: the classes, the marks on the canvas, undo, saving and the keyboard.
import { call, persist } from "./api.js";

const [root, palette, said, naming] = ["editor", "palette", "said", "naming"].map((id) => document.getElementById(id));
const given = JSON.parse(document.getElementById("given").textContent);
const REMEMBERED = `classes|${given.example.sense}|${root.dataset.next}`;
const EDGE_PX = 10;

export const { example } = given;
export const canvas = document.getElementById("canvas");
export const mediaUrl = (part) => `${root.dataset.media}?part=${part}`;
export const spoken = (label) => (label === "background" ? "Nothing" : label[0].toUpperCase() + label.slice(1).replaceAll("_", " "));
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const areaOf = ([x1, y1, x2, y2]) => Math.max(x2 - x1, 0) * Math.max(y2 - y1, 0);

export function say(text, isFault = false) {
  Object.assign(said, { textContent: text, className: isFault ? "problem" : "muted" });
}

/** `view` gives a mark's `box` in fractions (or nothing, to hide it), and the `shape` that a box stands for. */
export function editor(view) {
  const recent = JSON.parse(localStorage.getItem(REMEMBERED) ?? "[]");
  const state = { marks: example.marks ?? structuredClone(example.suggestions), tags: example.tags, seen: example.seen };
  const labels = [...new Set([...recent.filter((each) => given.labels.includes(each)), ...given.labels, ...(view.isFlat ? ["background"] : [])])];
  const history = [];
  let label = labels.find((each) => each !== "background");
  let chosen;
  let isPicked = false; // a class was picked for the next mark, so picking another does not rename that
  let named; // the mark that was then made
  let saving = Promise.resolve(true);
  let unsaved = 0;

  function draw() {
    palette.replaceChildren(...labels.map((each, at) => classButton(each, at)));
    for (const each of canvas.querySelectorAll(".mark")) each.remove();
    const largestFirst = shown().sort((a, b) => areaOf(view.box(b)) - areaOf(view.box(a))); // so that none is buried
    canvas.append(...largestFirst.map(markButton));
    view.drawn();
  }

  function classButton(name, at) {
    const button = Object.assign(document.createElement("button"), { className: "button", ariaPressed: name === label, onclick: () => pick(name) });
    if (at < 9) button.append(Object.assign(document.createElement("kbd"), { textContent: at + 1 }));
    button.append(spoken(name));
    return button;
  }

  function markButton(mark) {
    const [x1, y1, x2, y2] = view.box(mark);
    const button = Object.assign(document.createElement("button"), { className: "mark", mark, ariaPressed: mark === chosen, ariaLabel: `${spoken(mark.label)}, ${view.describe(mark)}` });
    button.dataset.label = mark.label;
    button.append(Object.assign(document.createElement("span"), { textContent: spoken(mark.label) }));
    Object.assign(button.style, { left: `${100 * x1}%`, top: `${100 * y1}%`, width: `${100 * (x2 - x1)}%`, height: `${100 * (y2 - y1)}%` });
    button.onclick = ({ detail }) => detail || choose(mark);
    return button;
  }

  const shown = () => state.marks.filter(view.box).sort((a, b) => view.box(a)[0] - view.box(b)[0]);

  function choose(mark) {
    [chosen, named] = [mark, undefined];
    if (mark) say(`${spoken(mark.label)}, ${view.describe(mark)}`);
    draw();
  }

  function pick(name) {
    if (!labels.includes(name)) labels.push(name);
    label = name;
    localStorage.setItem(REMEMBERED, JSON.stringify([...new Set([name, ...recent])].slice(0, 3)));
    if (chosen === named) chosen = undefined;
    isPicked = !chosen;
    if (chosen && chosen.label !== name) change(() => (chosen.label = name));
    else draw();
  }

  /** One at a time, each with the whole state as it then is. True if it was saved. */
  function save(more = {}, done = "") {
    unsaved += 1;
    const send = () => call("PATCH", root.dataset.url, { json: { ...state, ...more, revision: example.revision } });
    saving = saving.then(async () => {
      try {
        example.revision = (await persist(send, () => say("No connection. It will be saved when there is.", true))).revision;
        if (unsaved === 1) say(`${done} Saved.`.trim());
        return true;
      } catch (error) {
        say(`Not saved. ${error.message}`, true);
        return false;
      } finally {
        unsaved -= 1;
      }
    });
    return saving;
  }

  function change(action, done, before = structuredClone(state)) {
    history.push(before);
    action();
    draw();
    say("Saving");
    save({}, done);
  }

  function fresh(shape) {
    const mark = { label, ...shape };
    state.marks.push(mark);
    named = isPicked ? mark : undefined;
    return mark;
  }

  function add(shape) {
    if (!label) return say("Name a class first.", true);
    change(() => {
      chosen = fresh(shape);
      view.added?.();
    });
  }

  async function finish(more) {
    if (await save(more)) location.assign(root.dataset.next);
  }

  function step(by) {
    const marks = shown();
    choose(marks.at(chosen ? (marks.indexOf(chosen) + by) % marks.length : Math.min(by, 0)));
    if (chosen) view.reveal?.(chosen);
  }

  /** On a mark it moves it, or the edges that are near. Elsewhere it draws a new one. */
  canvas.addEventListener("pointerdown", (down) => {
    const area = canvas.getBoundingClientRect();
    const at = ({ clientX, clientY }) => [clamp((clientX - area.left) / area.width, 0, 1), clamp((clientY - area.top) / area.height, 0, 1)];
    const [from, before, held] = [at(down), structuredClone(state), down.shiftKey ? undefined : down.target.mark];
    const box = held ? view.box(held) : [...from, ...from];
    const sizes = [area.width, area.height];
    const near = box.map((edge, n) => (n % 2 === 0 || !view.isFlat) && Math.abs(edge - from[n % 2]) * sizes[n % 2] < Math.min(EDGE_PX, ((box[2 + (n % 2)] - box[n % 2]) * sizes[n % 2]) / 3));
    const moved = held ? (near.includes(true) ? near : [true, true, true, true]) : [false, false, true, true];
    let mark;
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      if (!mark && Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < 5) return;
      if (!(held || label)) return say("Name a class first.", true);
      chosen = mark ??= held ?? fresh({});
      const [x1, y1, x2, y2] = box.map((edge, n) => clamp(edge + moved[n] * (at(event)[n % 2] - from[n % 2]), 0, 1));
      Object.assign(mark, view.shape([Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)]));
      draw();
    };
    canvas.onlostpointercapture = () => {
      canvas.onpointermove = canvas.onlostpointercapture = null;
      if (mark && view.isLargeEnough(mark)) return change(() => view.added?.(), "", before);
      if (mark) Object.assign(state, before);
      choose(mark ? undefined : held);
      view.touched?.(from);
    };
  });

  const keys = {
    n: () => step(1),
    p: () => step(-1),
    escape: () => choose(undefined),
    l: () => naming?.elements[0].focus(),
    x() {
      if (!chosen) return say("Choose a mark first.");
      change(() => (state.marks = state.marks.filter((each) => each !== chosen)));
      choose(undefined);
    },
    u() {
      if (!history.length) return say("There is nothing to undo.");
      Object.assign(state, history.pop(), { seen: state.seen });
      choose(undefined);
      save();
    },
    s: () => finish({ state: "skipped" }),
    m: () => call("POST", `${root.dataset.url}alike/`).then(() => say("Looking. Any that are like it will be next in the queue."), (error) => say(error.message, true)),
  };
  Object.assign(keys, { delete: keys.x, backspace: keys.x });

  document.addEventListener("keydown", (event) => {
    const { target, ctrlKey, metaKey, altKey } = event;
    const key = (ctrlKey || metaKey) && event.key === "z" ? "u" : ctrlKey || metaKey || altKey ? "" : event.key.toLowerCase();
    const isPressing = [" ", "enter"].includes(key) && target.matches(":is(button, a, summary):focus-visible") && target !== clicked;
    const action = /^[1-9]$/.test(key) ? () => labels[key - 1] && pick(labels[key - 1]) : keys[key];
    if (!action || isPressing || target.closest("dialog, input")) return;
    event.preventDefault();
    action(event);
  });
  let clicked; // with a pointer: Enter and Space keep their own meanings after that
  root.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    clicked = event.detail ? button : undefined;
    keys[button?.dataset.key]?.(event);
  });
  naming?.addEventListener("submit", (event) => {
    event.preventDefault();
    const [input] = naming.elements;
    const name = input.value.normalize("NFKC").toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu)?.join("_");
    if (name) pick(name === "nothing" ? "background" : name);
    input.value = "";
    document.activeElement.blur();
  });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

  return {
    state, keys, draw, change, add, choose, save, finish,
    get chosen() { return chosen; },
    get label() { return label; },
  };
}
