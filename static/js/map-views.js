// A scan's two views, drawn by Plotly. Each reports a click as a place on the plan, or as a pin.

const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const CONFIG = { displayModeBar: false, responsive: true, scrollZoom: true, doubleClick: false, plotGlPixelRatio: Math.min(devicePixelRatio, 2) };
const frame = () => ({ margin: { l: 0, r: 0, t: 0, b: 0 }, showlegend: false, paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)", uirevision: "kept", font: { family: token("font"), color: token("muted"), size: 11 } });
const columns = (points) => Object.fromEntries([..."xyz"].map((axis, n) => [axis, points.map((point) => (point ? (point[n] ?? 0.05) : null))]));
const pinColour = (pin) => token(pin.is_hazard ? "alarm" : pin.is_person ? "good" : "text");
const pinSymbol = (pin) => (pin.is_hazard ? "square" : pin.is_person ? "diamond" : "circle");
const rings = (outlines) => outlines.flatMap((corners) => [...corners, corners[0], null]);
const NEAR_PX = 18;
const POINTS_WITHOUT_GPU = 24000;

function hasGpu() {
  const context = document.createElement("canvas").getContext("webgl", { failIfMajorPerformanceCaveat: true });
  return Boolean(context) && !/swiftshader|llvmpipe/i.test(context.getParameter(context.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? context.RENDERER));
}

/** A press that did not turn into a drag. */
function onTap(element, act) {
  element.addEventListener("pointerdown", (down) => {
    const up = (event) => Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < 6 && act(event);
    if (down.isPrimary && !down.button) document.addEventListener("pointerup", up, { once: true, capture: true });
  }, true);
}

export function orbitView(element, onPick) {
  let under;
  let isListening = false;
  let stems = 0.3;

  function cloudTraces(floats, colours) {
    const count = floats.length / 3;
    const share = hasGpu() ? 1 : Math.min(POINTS_WITHOUT_GPU / count, 1);
    const size = Math.min(Math.min(element.clientWidth, 800) * 0.36 / Math.sqrt(count * share), 2.5);
    let start = 0;
    return colours.map(([color, length]) => {
      const [x, y, z] = [0, 1, 2].map((axis) => floats.subarray(axis * count + start, axis * count + start + Math.ceil(length * share)));
      start += length;
      return { type: "scatter3d", mode: "markers", x, y, z, marker: { color, size, symbol: "square" }, hoverinfo: "none" };
    });
  }

  onTap(element, () => setTimeout(() => under && onPick(under.customdata ? { pin: under.customdata } : { at: [under.x, under.y, under.z] }), 150));

  return async function draw({ map, floats, chosen, marks }) {
    const [x1, y1, x2, y2] = map.extent;
    stems = Math.hypot(x2 - x1, y2 - y1) / 11;
    map.traces ??= cloudTraces(floats, map.colours);
    const heads = map.pins.map(({ at: [x, y, z] }) => [x, y, z + stems]);
    const line = (points, color, width) => ({ type: "scatter3d", mode: "lines", ...columns(points), line: { color, width }, hoverinfo: "skip" });
    const traces = [
      ...map.traces,
      line(rings(map.walkways), token("accent"), 5),
      line(map.pins.flatMap((pin, n) => [pin.at, heads[n], null]), token("text"), 3),
      { ...line(marks, token("accent"), 6), mode: "lines+markers", marker: { size: 4 } },
      {
        ...{ type: "scatter3d", mode: "markers", ...columns(heads), hoverinfo: "none", customdata: map.pins.map((pin) => pin.id) },
        marker: { color: map.pins.map(pinColour), symbol: map.pins.map(pinSymbol), size: map.pins.map((pin) => (pin.id === chosen ? 15 : 10)), opacity: 1 },
      },
    ];
    const axis = { visible: false, showspikes: false };
    const labelled = map.pins.map((pin, n) => [pin, heads[n]]).filter(([pin]) => map.pins.length <= 40 || pin.id === chosen);
    const annotations = labelled.map(([pin, [x, y, z]]) => ({ x, y, z, text: pin.name, name: pin.id, captureevents: true, showarrow: false, yshift: 19, borderpad: 2, bgcolor: token(pin.id === chosen ? "accent" : pin.is_hazard ? "alarm" : "surface"), font: { color: pin.id === chosen ? token("on-accent") : pin.is_hazard ? "#fff" : token("text") } }));
    const eye = element.clientWidth < element.clientHeight * 1.2 ? 1.05 : 0.72;
    const camera = element._fullLayout?.scene?._scene?.getCamera() ?? { eye: { x: 0.5 * eye, y: -1.5 * eye, z: 1.5 * eye }, center: { x: 0, y: 0, z: -0.2 } };
    await Plotly.react(element, traces, { ...frame(), scene: { aspectmode: "data", dragmode: "turntable", xaxis: axis, yaxis: axis, zaxis: axis, camera, annotations } }, CONFIG);
    if (isListening) return;
    isListening = true;
    for (const name of ["plotly_hover", "plotly_click"]) element.on(name, ({ points }) => ([under] = points));
    element.on("plotly_clickannotation", ({ annotation }) => [(under = undefined), onPick({ pin: Number(annotation.name) })]);
    element.on("plotly_unhover", () => (under = undefined));
  };
}

export function planView(element, onPick) {
  let last;
  let cross;
  const range = (axis) => element.layout[`${axis}axis`].range;
  const metresAPixel = () => (range("x")[1] - range("x")[0]) / element.clientWidth;

  function pick(at) {
    const far = (pin) => Math.hypot(pin.at[0] - at[0], pin.at[1] - at[1]);
    const [nearest] = last.map.pins.filter((pin) => far(pin) < NEAR_PX * metresAPixel()).sort((a, b) => far(a) - far(b));
    onPick({ at: [...at, 0], pin: nearest?.id });
  }

  onTap(element, ({ clientX, clientY }) => {
    const { left, top } = element.getBoundingClientRect();
    pick([range("x")[0] + (clientX - left) * metresAPixel(), range("y")[1] - (clientY - top) * metresAPixel()]);
  });

  element.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1], Enter: [0, 0] }[event.key];
    if (!move) return;
    event.preventDefault();
    cross ??= [..."xy"].map((axis) => (range(axis)[0] + range(axis)[1]) / 2);
    cross = cross.map((each, n) => each + move[n] * metresAPixel() * (event.shiftKey ? 40 : 5));
    event.key === "Enter" ? pick(cross) : draw(last);
  });

  function draw(state) {
    const { map, planUrl, chosen, marks } = (last = state);
    const [x1, y1, x2, y2] = map.extent;
    const flat = (points, look) => ({ type: "scatter", ...columns(points), z: undefined, hoverinfo: "skip", ...look });
    const traces = [
      ...map.walkways.map((corners) => flat(rings([corners]), { mode: "lines", fill: "toself", fillcolor: "rgba(47,91,215,0.2)", line: { color: token("accent"), width: 2.5 } })),
      flat(map.pins.map((pin) => pin.at), {
        ...{ mode: "markers+text", text: map.pins.map((pin) => parseInt(pin.name)), textfont: { color: map.pins.map((pin) => (pin.is_hazard ? "#fff" : token("surface"))) } },
        marker: { color: map.pins.map(pinColour), symbol: map.pins.map(pinSymbol), size: 20, line: { color: map.pins.map((pin) => token(pin.id === chosen ? "accent" : "surface")), width: map.pins.map((pin) => (pin.id === chosen ? 4 : 1)) } },
      }),
      flat(marks, { mode: "lines+markers", line: { color: token("accent"), width: 3 }, marker: { size: 9, line: { color: "#fff", width: 1 } } }),
      flat(cross ? [cross] : [], { mode: "markers", marker: { symbol: "cross", size: 14, color: token("text"), line: { color: token("surface"), width: 1 } } }),
    ];
    const axis = { showgrid: false, zeroline: false, ticks: "", ticklabelposition: "inside", ticksuffix: " m", automargin: false, tickfont: { color: token("text") } };
    const images = [{ source: planUrl, xref: "x", yref: "y", x: x1, y: y2, sizex: x2 - x1, sizey: y2 - y1, sizing: "stretch", layer: "below" }];
    return Plotly.react(element, traces, { ...frame(), dragmode: "pan", images, xaxis: { ...axis, range: [x1, x2] }, yaxis: { ...axis, range: [y1, y2], scaleanchor: "x" } }, CONFIG);
  }

  return draw;
}
