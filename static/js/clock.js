// Unix seconds to and from a project's local time, whatever zone the browser is in.

const DAY_S = 86400;
const STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const STEPS_DAYS = [1, 2, 4, 7, 14, 28, 56, 112, 224];
const TIME = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const SECONDS = { ...TIME, second: "2-digit" };

export function clockIn(timeZone) {
  const format = (options) => {
    const formatter = new Intl.DateTimeFormat("en-GB", { timeZone, ...options });
    return (ts) => formatter.format(ts * 1000);
  };
  const numeric = format({ year: "numeric", month: "2-digit", day: "2-digit", ...SECONDS });
  const [minutes, seconds, day] = [TIME, SECONDS, { day: "numeric", month: "short" }].map(format);
  const date = format({ weekday: "short", day: "numeric", month: "short", year: "numeric" });

  /** What local clocks show, counted as if it were UTC. */
  function wall(ts) {
    const [d, month, year, ...time] = numeric(Math.floor(ts)).match(/\d+/g).map(Number);
    return Date.UTC(year, month - 1, d, ...time) / 1000 + (ts % 1);
  }

  const fromWall = (shown) => [0, 1].reduce((ts) => ts + shown - wall(ts), shown);
  const midnight = (ts, daysOn = 0) => fromWall((Math.floor(wall(ts) / DAY_S) + daysOn) * DAY_S);

  /** Round local times across a range, as [seconds, text]. */
  function ticks(start, end, most) {
    const step = [...STEPS_S, ...STEPS_DAYS.map((n) => n * DAY_S)].find((s) => (end - start) / s <= most);
    const found = [];
    for (let shown = Math.ceil(wall(start) / step) * step; step >= 7200 && fromWall(shown) <= end; shown += step) {
      found.push(fromWall(shown));
    }
    // Short steps go by real time, so that an hour which the clocks repeat is there twice.
    for (let ts = start + ((step - (wall(start) % step)) % step); step < 7200 && ts <= end; ts += step) {
      found.push(Math.round(ts));
    }
    return found.map((ts) => [ts, step >= DAY_S || wall(ts) % DAY_S === 0 ? day(ts) : (step < 60 ? seconds : minutes)(ts)]);
  }

  function describe(start, end) {
    const time = end - start < 600 ? seconds : minutes;
    const to = date(start) === date(end) ? time(end) : `${date(end)} ${time(end)}`;
    return `${date(start)} ${time(start)} to ${to} (${timeZone.replaceAll("_", " ")})`;
  }

  const iso = (ts) => new Date(Math.round(wall(ts) * 100) * 10).toISOString().slice(0, -1);
  const noon = (isoDate) => fromWall(Date.parse(`${isoDate}T12:00Z`) / 1000);
  return { midnight, ticks, describe, seconds, iso, noon };
}
