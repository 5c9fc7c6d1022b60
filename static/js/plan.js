// Lays the plan on a timeline's lanes, where the chart draws it behind the observed bars.

const seconds = (iso) => Date.parse(iso) / 1000;
const SEEN = ["digging", "breaking"];

/** An activity's own lanes if it has any there, or else the area's. The whole site's may be every area's. */
function lanesFor(lanes, area, label) {
  const here = lanes.filter((lane) => !lane.is_worn && (area === null || lane.area === area));
  const showing = here.filter((lane) => lane.rows.some((row) => row.label === label));
  const fitting = here.filter((lane) => !lane.is_steps && lane.is_camera === SEEN.includes(label));
  const own = fitting.filter((lane) => lane.area === area).slice(0, 1);
  const isEverywhere = area === null && !own.length && !showing.some((lane) => lane.is_steps);
  return [isEverywhere ? fitting : [], showing, own, here.slice(0, 1)].find((some) => some.length) ?? [];
}

function rowIn(lane, label) {
  if (!lane.rows.some((row) => row.label === label)) lane.rows = [...lane.rows, { label, bars: [] }].sort((a, b) => (a.label < b.label ? -1 : 1));
  const row = lane.rows.find((each) => each.label === label);
  row.planned ??= [];
  return row;
}

export function withPlan(timeline, { tasks, unplanned, left_out }) {
  for (const { task, state, state_label, says, has_slipped } of tasks) {
    const band = { from: seconds(task.start), to: seconds(task.end), isOff: has_slipped, isUnseen: state === "unobserved", name: task.name, state: state_label, says };
    for (const label of task.activities) for (const lane of lanesFor(timeline.lanes, task.area, label)) rowIn(lane, label).planned.push(band);
  }
  for (const { area, label, stretches } of unplanned) {
    for (const lane of timeline.lanes.filter((each) => each.area === area && !each.is_worn && each.rows.some((row) => row.label === label))) rowIn(lane, label).unplanned = stretches;
  }
  return { ...timeline, hasPlan: tasks.length + unplanned.length > 0, aside: left_out ? `. The last ${left_out} planned tasks are not drawn: zoom in.` : "" };
}
