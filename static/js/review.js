// The review screen: the timeline seeks the player, and the keyboard marks steps.
import { call } from "./api.js";
import { inWords, stepPlayer } from "./step-player.js";

const [review, card, said, chosenBar, relabel, whole] = ["review", "player", "said", "chosen", "relabel", "whole"].map((id) => document.getElementById(id));
const all = (selector) => [...review.querySelectorAll(selector)];
const player = stepPlayer(card, { url: review.dataset.footage, onTime: movePlayhead, onEnd: endMark, onFault: showFault });
const nowTs = () => player.recording.zeroTs + player.timeS;
let chosen; // a span's id
let marking; // the mark that has begun
let playerFault;
let saving = Promise.resolve();

function say(text, isFault = false) {
  said.textContent = text;
  said.className = isFault ? "problem" : "muted";
}

/** With no text, the player's last fault is over. */
function showFault(text) {
  if (text || said.textContent === playerFault) say(text, true);
  playerFault = text;
}

function recordings() {
  return all("[data-recording]:not([data-kind=statement])").map(({ dataset: given }) => ({
    ...{ id: given.recording, kind: given.kind, version: given.version, lengthS: Number(given.length) },
    ...{ zeroTs: Number(given.zero), fromTs: Number(given.from), toTs: Number(given.to) },
  }));
}

function movePlayhead() {
  const { id, fromTs, toTs } = player.recording;
  const column = review.querySelector(`[data-column="${id}"]`);
  const share = Math.min(Math.max((nowTs() - fromTs) / (toTs - fromTs), 0), 1);
  const x = column && parseFloat(column.getAttribute("x")) + share * parseFloat(column.getAttribute("width"));
  for (const line of column ? all(".playhead") : []) {
    line.setAttribute("x", `${Math.min(x, 99.7)}%`);
    line.removeAttribute("visibility");
  }
}

function goTo(id, ts) {
  const recording = recordings().find((each) => each.id === id);
  if (!recording) return;
  if (id !== player.recording?.id) dropMark();
  player.open(recording);
  player.seek((ts ?? recording.fromTs) - recording.zeroTs);
  showChoice();
}

function choose(id) {
  const span = review.querySelector(`[data-span="${Number(id)}"]`)?.dataset;
  chosen = span?.span;
  if (span) goTo(span.in, Number(span.from));
  showChoice();
}

function showChoice() {
  const span = review.querySelector(`[data-span="${chosen}"]`)?.dataset;
  const flag = (element, isSo) => (isSo ? element.setAttribute("aria-current", "true") : element.removeAttribute("aria-current"));
  for (const each of all("[data-span]")) flag(each, each.dataset.span === chosen);
  for (const each of all("[data-recording]")) flag(each, each.dataset.recording === player.recording?.id);
  if (!chosenBar) return;
  chosenBar.hidden = !span || span.in !== player.recording?.id;
  if (chosenBar.hidden) return;
  relabel.value = span.label;
  for (const name of ["confirm", "undo"]) chosenBar.querySelector(`[data-do=${name}]`).hidden = !span.found;
}

function step(by) {
  const bars = all(".bar").map((bar) => bar.dataset).sort((a, b) => by * (a.from - b.from));
  const at = bars.findIndex((bar) => bar.span === chosen);
  const next = at < 0 ? bars.find((bar) => by * (bar.from - nowTs()) >= 0) : bars[at + 1];
  if (next) choose(next.span);
}

/** One at a time, so that they arrive in the order in which they were made. */
function save(method, path, json, done) {
  saving = saving.then(() => call(method, review.dataset.spans + path, { json })).then(
    (span) => {
      chosen = span.id && String(span.id);
      if (!marking) say(done);
      document.body.dispatchEvent(new Event("live:inspection"));
    },
    (error) => say(`Not saved. ${error.message}`, true),
  );
}

function add(button, ...edges) {
  const [start, end] = edges.sort((a, b) => a - b).map((ts) => ts.toFixed(3));
  save("POST", "", { recording: player.recording.id, label: button.dataset.mark, start, end }, `Marked: ${button.lastChild.textContent}.`);
}

function mark(button) {
  const { id, kind, fromTs, toTs } = player.recording;
  const earlier = all(`.bar[data-in="${id}"]`).find((bar) => Math.abs(bar.dataset.from - fromTs) < 0.01 && Math.abs(bar.dataset.to - toTs) < 0.01);
  if (earlier && (kind === "photo" || whole.checked)) return save("PATCH", `${earlier.dataset.span}/`, { label: button.dataset.mark }, `It is now: ${button.lastChild.textContent}.`);
  if (kind === "photo" || whole.checked) return add(button, fromTs, toTs);
  const isSame = marking?.button === button;
  endMark();
  if (isSame) return;
  marking = { button, startTs: nowTs() };
  button.setAttribute("aria-pressed", true);
  say(`${button.lastChild.textContent} began at ${inWords(player.timeS)}. Press it again where it ends.`);
}

function endMark() {
  if (marking && Math.abs(nowTs() - marking.startTs) >= 0.1) add(marking.button, marking.startTs, nowTs());
  dropMark();
}

function dropMark() {
  marking?.button.setAttribute("aria-pressed", false);
  if (marking) say("");
  marking = undefined;
}

function change(action) {
  const isModels = review.querySelector(`[data-span="${chosen}"]`)?.dataset.found;
  if (action === "start" || action === "end") save("PATCH", `${chosen}/`, { [action]: nowTs().toFixed(3) }, "Moved.");
  else if (action === "remove") save("POST", `${chosen}/${isModels ? "reject" : "undo"}/`, {}, "Removed.");
  else save("POST", `${chosen}/${action}/`, {}, action === "undo" ? "It is as the model found it." : "Confirmed.");
}

function follow(hash) {
  const [, kind, value] = hash.match(/^#(span|recording|at)-([\d.]+)$/) ?? [];
  const around = kind === "at" && recordings().find((each) => value < each.toTs);
  if (kind === "span") choose(value);
  if (kind === "recording") goTo(value);
  if (around) goTo(around.id, Math.max(value, around.fromTs));
  if (kind) card.scrollIntoView({ block: "nearest" });
  return kind;
}

/** The page around the player has been fetched again. */
function refresh() {
  const known = recordings();
  const current = known.find((each) => each.id === player.recording?.id) ?? known[0];
  current ? player.open(current) : player.close();
  showChoice();
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const [link, button] = [target.closest("a[href^='#']"), target.closest("#player button")];
  const column = recordings().find((each) => each.id === target.dataset.column);
  if (link && follow(link.hash)) event.preventDefault();
  else if (target.dataset.span) choose(target.dataset.span);
  else if (button?.dataset.mark) mark(button);
  else if (button?.dataset.do) change(button.dataset.do);
  else if (column) {
    const { left, width } = target.getBoundingClientRect();
    goTo(column.id, column.fromTs + ((event.clientX - left) / width) * (column.toTs - column.fromTs));
  }
});

document.addEventListener("keydown", (event) => {
  const { key, target, shiftKey } = event;
  const isTyping = target.closest("dialog, select, textarea, input:not([type=range], [type=checkbox])");
  const isPressing = key === " " && target.closest("button, summary, [type=checkbox]") && target.matches(":focus-visible") && !card.querySelector("#marker")?.contains(target);
  if (!player.recording || isTyping || isPressing || event.ctrlKey || event.metaKey || event.altKey) return;
  const marker = /^[1-9]$/.test(key) && all("[data-mark]")[key - 1];
  const action = !chosenBar?.hidden && all("[data-key]:not([hidden])").find((each) => each.dataset.key === key.toLowerCase());
  const moves = {
    " ": player.toggle,
    ArrowLeft: () => player.seek(player.timeS - (shiftKey ? 10 : 1)),
    ArrowRight: () => player.seek(player.timeS + (shiftKey ? 10 : 1)),
    Escape: dropMark,
    n: () => step(1),
    p: () => step(-1),
  };
  if (!(marker || action || moves[key])) return;
  event.preventDefault();
  if (event.repeat && !key.startsWith("Arrow")) return;
  marker ? mark(marker) : action ? change(action.dataset.do) : moves[key]();
});

relabel?.addEventListener("change", () => save("PATCH", `${chosen}/`, { label: relabel.value }, "Renamed."));
document.addEventListener("htmx:afterSettle", refresh);
addEventListener("beforeunload", (event) => marking && event.preventDefault());
refresh();
follow(location.hash);
