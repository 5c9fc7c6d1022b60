// Draws a timeline with Plotly. The axis is plain Unix seconds, because Plotly knows no time zones.
import { fitted, stacked } from "./task-strips.js";

const isTouch = matchMedia("(pointer: coarse)").matches;
const ROW_PX = isTouch ? 44 : 30;
const LEAST_BAR_PX = isTouch ? 12 : 5;
const AXIS_PX = 28;
const NAME_PX = 11;
const STRIP = 17 / ROW_PX; // of a row

const tokens = new Map(); // looked up once for each drawing, and not for each of its bars
const token = (name) => tokens.get(name) ?? tokens.set(name, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim()).get(name);
const colour = (label) => token(`activity-${label}`) || token("activity");
const spoken = (label) => label[0].toUpperCase() + label.slice(1).replaceAll("_", " ");
// Plotly reads tags in any text that it is given.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const font = (px, weight = 400) => `${weight} ${px}px ${token("font")}`;
const cut = (text, roomPx, its = font(12)) => asText(fitted(text, roomPx, its));

/** Horizontal bars from items with `from`, `to`, `y` and `thick`. */
function bars(items, more) {
  return {
    type: "bar",
    orientation: "h",
    base: items.map((item) => item.from),
    x: items.map((item) => item.to - item.from),
    y: items.map((item) => item.y),
    width: items.map((item) => item.thick),
    hoverinfo: "skip",
    ...more,
  };
}

/** Each area has a row for its name, then one for each activity, with its tasks' strips above it. */
function lay(lanes, range, pxPerS) {
  let y = 0;
  return lanes.map((lane) => {
    const top = y++;
    const rows = lane.rows.map((row) => {
      const { bands, strips } = stacked(row.planned ?? [], range, pxPerS, font(NAME_PX));
      y += strips * STRIP + 1;
      return { ...row, bands, strips, y: y - 1 };
    });
    return { ...lane, rows, top, bottom: y - 1 };
  });
}

function isMostlyIn({ start_ts, end_ts, decision }, stretches) {
  const sharedS = stretches.reduce((sum, [from, to]) => sum + Math.max(0, Math.min(to, end_ts) - Math.max(from, start_ts)), 0);
  return decision !== "rejected" && sharedS > (end_ts - start_ts) / 2;
}

function activityBars(lanes, leastS, selected, clock) {
  const items = lanes.flatMap((lane) =>
    lane.rows.flatMap((row) =>
      row.bars.map((bar) => {
        const pad = Math.max(0, leastS - (bar.end_ts - bar.start_ts)) / 2;
        const place = { from: bar.start_ts - pad, to: bar.end_ts + pad, y: row.y };
        return { ...bar, ...place, label: row.label, isUnplanned: isMostlyIn(bar, row.unplanned ?? []), thick: bar.span && bar.span === selected ? 0.9 : 0.62 };
      }),
    ),
  );
  const isRejected = (item) => item.decision === "rejected";
  const worn = (item) => (item.people > 1 ? `${(item.busy_s / 60).toFixed(1)} min a person, in a crew of ${item.people}` : "from their wearable");
  const note = (item) => (item.people ? worn(item) : item.span ? item.decision.replace("none", "not checked") : `${item.count} spans: click to zoom in`);
  return bars(items, {
    name: "activity",
    customdata: items.map(({ span, start_ts, end_ts }) => ({ span, start_ts, end_ts })),
    hoverinfo: "text",
    hovertext: items.map((i) => `${asText(spoken(i.label))}<br>${clock.seconds(i.start_ts)} to ${clock.seconds(i.end_ts)}<br>${note(i)}${i.isUnplanned ? "<br>Work outside the plan" : ""}`),
    marker: {
      cornerradius: 2,
      color: items.map((item) => (isRejected(item) ? "rgba(0,0,0,0)" : colour(item.label))),
      opacity: items.map((item) => (item.people > 1 ? 0.15 : 0.4) + ((item.people > 1 ? 0.85 : 0.6) * item.busy_s) / (item.end_ts - item.start_ts)),
      line: {
        color: items.map((item) => token(isRejected(item) ? "edge" : "text")),
        width: items.map((item) => (item.decision === "none" ? 0 : isRejected(item) ? 1 : 2)),
      },
    },
  });
}

/** Only a task in the lowest strip reaches down behind the bars. */
function bandsOf(rows) {
  return rows.flatMap((row) =>
    row.bands.map((band) => {
      const above = row.strips ? STRIP : 0;
      const nameY = row.y - 0.46 - (band.strip + 0.5) * STRIP;
      return { ...band, nameY, ...(band.strip ? { y: nameY, thick: STRIP } : { y: row.y - above / 2, thick: 0.92 + above }) };
    }),
  );
}

function planBars(items) {
  return bars(items, {
    name: "plan",
    hoverinfo: "text",
    hovertext: items.map((item) => [cut(item.name, 480), ...[item.state, ...item.says.split(/(?<=\.) /)].filter(Boolean).map(asText)].join("<br>")),
    marker: {
      color: items.map((item) => (item.isUnseen ? "rgba(0,0,0,0)" : token(item.isOff ? "warn-soft" : "accent-soft"))),
      line: { color: items.map((item) => token(item.isOff ? "warn" : "accent")), width: 1 },
    },
  });
}

/** Frames round the work that no task has. One path is far quicker than a bar for each. */
function frames(rows, leastS) {
  const box = (y) => ([from, to]) => `M${from - leastS},${y - 0.46}H${to + leastS}V${y + 0.46}H${from - leastS}Z`;
  const path = rows.flatMap((row) => row.unplanned?.map(box(row.y)) ?? []).join("");
  return { type: "path", path, visible: Boolean(path), line: { color: token("warn"), width: 1 } };
}

function taskNames(bands, [start]) {
  const items = bands.filter((band) => band.text).map((band) => ({ ...band, from: Math.max(band.from, start), y: band.nameY, thick: STRIP }));
  return bars(items, {
    name: "tasks",
    text: items.map((item) => asText(item.text)),
    ...{ textposition: "inside", insidetextanchor: "start", constraintext: "none", textangle: 0 },
    textfont: { color: token("text"), size: NAME_PX },
    marker: { color: "rgba(0,0,0,0)", line: { width: 0 } },
  });
}

export function draw(element, timeline, { clock, selected, isMarking }) {
  tokens.clear();
  const isNarrow = element.clientWidth < 600;
  const labelsPx = isNarrow ? 92 : 140;
  const plotPx = element.clientWidth - labelsPx;
  const range = [timeline.start_ts, timeline.end_ts];
  const lanes = lay(timeline.lanes, range, plotPx / (range[1] - range[0]));
  const everyRow = lanes.flatMap((lane) => lane.rows);
  const rows = (lanes.at(-1)?.bottom ?? 0) + 1;
  const ticks = clock.ticks(...range, Math.max(3, plotPx / 80));
  const leastS = (LEAST_BAR_PX * (range[1] - range[0])) / plotPx;
  const gaps = lanes.flatMap(({ unrecorded, top, bottom }) =>
    unrecorded.map(([from, to]) => ({ from, to, y: (top + bottom) / 2, thick: bottom - top + 1 })),
  );
  const bands = bandsOf(everyRow);
  gaps.push(...bands.filter((band) => band.isUnseen)); // its lane may have been observed by another sense
  const evenings = timeline.out_of_hours.map(([from, to]) => ({ from, to, y: (rows - 1) / 2, thick: rows }));
  const hatching = { shape: "/", fgcolor: token("hatch"), bgcolor: "rgba(0,0,0,0)", size: 7, solidity: 0.18, fgopacity: 1 };
  const rule = (y) => ({ type: "line", xref: "paper", x0: -1, x1: 1, y0: y, y1: y, line: { color: token("line"), width: 1 } });

  return Plotly.react(
    element,
    [
      bars(evenings, { name: "out of hours", marker: { color: token("off-hours"), line: { width: 0 } } }),
      planBars(bands),
      bars(gaps, { name: "not recorded", marker: { pattern: hatching, line: { width: 0 } } }),
      taskNames(bands, range),
      activityBars(lanes, leastS, selected, clock),
    ],
    {
      width: element.clientWidth,
      height: Math.max(rows * ROW_PX, 80) + AXIS_PX,
      margin: { l: labelsPx, r: 0, t: AXIS_PX, b: 1 },
      barmode: "overlay",
      showlegend: false,
      dragmode: isMarking ? "select" : "pan",
      selectdirection: "h",
      hovermode: "closest",
      hoverlabel: { bgcolor: token("surface"), bordercolor: token("edge"), font: { color: token("text") } },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      font: { family: token("font"), color: token("text"), size: 12 },
      annotations: lanes.map((lane) => ({
        text: cut(lane.name, 300, font(13, 700)),
        font: { weight: 700, size: 13 },
        ...{ xref: "paper", x: 0, xanchor: "left", xshift: -labelsPx, y: lane.top, showarrow: false },
      })),
      shapes: [...lanes.map((lane) => rule(lane.top - 0.5)), rule(rows - 0.5), frames(everyRow, leastS)],
      xaxis: {
        type: "linear",
        range,
        side: "top",
        tickvals: ticks.map(([ts]) => ts),
        ticktext: ticks.map(([, text]) => text),
        tickangle: 0,
        tickfont: { color: token("muted") },
        gridcolor: token("line"),
        showgrid: true,
        zeroline: false,
      },
      yaxis: {
        range: [rows - 0.5, -0.5],
        tickvals: everyRow.map((row) => row.y),
        ticktext: everyRow.map((row) => cut(spoken(row.label), labelsPx - 10)),
        ticklabelstandoff: 8,
        ticklabeloverflow: "allow", // or each is measured
        fixedrange: true,
        showgrid: false,
        zeroline: false,
      },
    },
    { displayModeBar: false, doubleClick: false, showTips: false, showAxisRangeEntryBoxes: false },
  );
}
