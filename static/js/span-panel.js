// The span under the chart: its sound, and the controls that trim it.

export function spanPanel(element, { url, clock, onChange }) {
  let isMarking = false;

  const openSpan = () => element.querySelector("[data-open-span]")?.dataset;

  function setTimes(times) {
    for (const [edge, ts] of Object.entries(times)) element.querySelector(`[name=${edge}]`).value = clock.iso(ts);
    noteEdit();
  }

  function noteEdit() {
    const save = element.querySelector("[data-save]");
    if (save) save.textContent = "Save";
  }

  function mark(on) {
    isMarking = on;
    element.querySelector("[data-mark]")?.setAttribute("aria-pressed", on);
    onChange();
  }

  async function open(path) {
    await htmx.ajax("GET", url + path, { source: element, target: element });
    element.scrollIntoView({ block: "nearest" });
  }

  element.addEventListener("htmx:afterSwap", () => {
    element.querySelector("h2")?.focus({ preventScroll: true });
    mark(false);
  });
  element.addEventListener("htmx:responseError", () => {
    element.textContent = "That span is no longer there: a new analysis may have replaced it.";
  });
  element.addEventListener("htmx:sendError", () => {
    element.querySelector("form")?.append(Object.assign(document.createElement("p"), { className: "problem", textContent: "Not saved: no connection." }));
  });
  element.addEventListener("input", noteEdit);
  element.addEventListener("click", ({ target }) => {
    const button = target.closest("button")?.dataset ?? {};
    if ("mark" in button) mark(!isMarking);
    if (button.trim) setTimes({ [button.trim]: Number(openSpan().start) + element.querySelector("audio").currentTime });
    if ("close" in button) {
      element.replaceChildren();
      mark(false);
    }
  });

  return {
    play: (id) => open(`${id}/?play`),
    add: (query) => open(`new/?${query}`),
    marked([start, end]) {
      setTimes({ start, end });
      mark(false);
    },
    state: () => ({ selected: Number(openSpan()?.openSpan), isMarking }),
  };
}
