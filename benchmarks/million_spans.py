"""Every page and list of a running portal that holds a million spans: `make million`.

They all lie in one month of one project, which is the hardest way to hold them.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.profiling import profiled
from siteportal import datadir, launcher
from tests.browser.conftest import chromium
from tests.running import Portal

SPANS, AREAS, DAYS = int(os.environ.get("SPANS", 1_000_000)), 4, 30
FIRST_TS, SHIFT_S, TRIES = 1_780_300_800, 10 * 3600, 20
FIRST_DAY, EXAMPLES = date(2026, 6, 1), 2000
RANGES_S = {"hour": 3600, "day": 86_400, "month": DAYS * 86_400}
RANGED = ("timeline/", "totals/", "spans/", "activity/details/", "plan/")
IS_DRAWN = "() => document.querySelectorAll('#gantt .bartext').length > 50 && performance.now()"
PRESS_MONTH = """() => (document.querySelector('[data-days="31"]').click(), performance.now())"""
ARRIVALS = """() => {
    const [page] = performance.getEntriesByType("navigation");
    const data = performance.getEntriesByType("resource").filter((x) => x.name.includes("/api/"));
    const ends = data.slice(0, 2).map((x) => x.responseEnd);
    return [page.responseEnd, Math.max(...ends), page.domContentLoadedEventStart];
}"""


def fill() -> None:
    from django.db import connection, transaction

    from apps.projects.models import Area, Project
    from apps.projects.tenancy import inside
    from apps.recordings import senses
    from apps.recordings.models import Coverage, Recording
    from apps.teaching.models import Example

    rng, each = np.random.default_rng(), -(-SPANS // (AREAS * DAYS))
    insert = """INSERT INTO recordings_span (project_id, recording_id, label, start_ts, end_ts,
        score, found_label, decision, decided_by)
        VALUES (%s, %s, %s, %s, %s, 0.9, '', 'none', '')"""
    with inside(project := Project._base_manager.get()), transaction.atomic():
        areas = [Area.objects.create(project=project, name=f"Area {n}") for n in range(AREAS)]
        for first in range(FIRST_TS, FIRST_TS + DAYS * 86_400, 86_400):
            for area in areas:
                its: dict[str, Any] = {"project": project, "start_ts": first}
                day = Recording.objects.create(**its, name="day.wav", area=area, duration_s=SHIFT_S)
                Coverage.objects.create(**its, recording=day, end_ts=first + SHIFT_S)
                starts = np.sort(first + rng.uniform(0, SHIFT_S - 30, each))
                found = (
                    rng.choice(senses.labels("sound"), each),
                    starts,
                    starts + rng.uniform(1, 30, each),
                )
                rows = zip(*(column.tolist() for column in found), strict=True)
                connection.cursor().executemany(insert, [(project.pk, day.pk, *x) for x in rows])
        taught = {"sense": "sound", "state": "labelled", "is_ready": True}
        Example.objects.bulk_create(
            Example(
                **{"project": project, "recording": day, "name": "clip", "group": f"{n % 20}"},
                marks=[{"label": "drilling", "start_s": n / 1000, "end_s": 4}],
                **taught,
            )
            for n in range(EXAMPLES)
        )


def profile(path: str) -> None:
    from django.db import connection
    from django.test import Client

    from apps.accounts.models import User

    (client := Client(SERVER_NAME="127.0.0.1")).force_login(User.objects.get())
    assert client.get(path).status_code == 200
    queries = []
    with connection.execute_wrapper(lambda run, *query: queries.append(1) or run(*query)):
        client.get(path)
    print(f"\n{path} makes {len(queries)} queries. Its time goes to:")
    with profiled():
        for _ in range(TRIES):
            client.get(path)


def lists(portal: Portal, site: Any) -> list[str]:
    """Each list in the API's schema that needs no id, and each page that the menus lead to."""
    paths = site.get(f"{portal.url}/api/schema/", params={"format": "json"}).json()["paths"]
    own = (path.partition("{project}/")[2] for path, its in paths.items() if "get" in its)
    calls = [path for path in own if re.fullmatch(r"[\w-]+/", path) and "export" not in path]
    here = site.pages.removeprefix(portal.url)
    menus = site.get(site.pages).text + site.get(site.pages + "teach/").text
    pages = sorted(
        {"", *re.findall(rf'href="{here}([\w/-]+/)"', menus), "activity/details/", "plan/"}
    )
    return [str(site.base_url) + call for call in calls] + [site.pages + page for page in pages]


def test_a_million_spans(tmp_path: Path) -> None:
    with Portal(tmp_path) as portal, portal.new_project() as site:
        in_django(tmp_path, "fill")
        plan = (
            f"A,{FIRST_DAY + timedelta(day)},{FIRST_DAY + timedelta(day + 2)},Area {area},drilling"
            for day in range(0, DAYS, 2)
            for area in range(AREAS)
        )
        site.post(
            "tasks/schedule/", content="\n".join(["task,start,end,area,activities", *plan])
        ).raise_for_status()
        rows = []
        for url in lists(portal, site):
            for name, seconds in RANGES_S.items() if url.endswith(RANGED) else [("", 0)]:
                query = {"start": FIRST_TS, "end": FIRST_TS + seconds} if seconds else {}
                query |= {"day": FIRST_DAY + timedelta(9), "show": "all"}
                first, *later = (site.get(url, params=query) for _ in range(TRIES + 1))
                assert first.status_code < 500, url
                took_ms = [1000 * each.elapsed.total_seconds() for each in (first, *later)]
                rows.append(
                    (np.percentile(took_ms[1:], 95), took_ms[0], first.status_code, url, name)
                )
        print(f"\n{SPANS} spans. In ms, the 95th percentile and the first time:")
        for p95, first_ms, status, url, name in sorted(rows, reverse=True):
            what = ("API " if "/api/" in url else "page ") + url.partition("/site/")[2]
            print(f"{p95:.0f}\t{first_ms:.0f}\t{status}\t{what} {name}")

        print("A month's chart with its plan, visit by visit. In s, from asking for the page:")
        print("page\tdata\tPlotly\tdrawn\tand from pressing Month, on a day's chart")
        for moments in charts_s(portal, site, tmp_path / "profile"):
            print(*(f"{each:.2f}" for each in moments), sep="\t", flush=True)
        month = RANGES_S["month"]
        for url in (
            site.pages,
            f"{site.pages}teach/sound/",
            f"{site.pages}daily/?day={FIRST_DAY + timedelta(9)}",
            f"{site.pages}activity/details/?start={FIRST_TS}&end={FIRST_TS + month}",
            f"{site.base_url}plan/?start={FIRST_TS}&end={FIRST_TS + month}",
        ):
            in_django(tmp_path, "profile", url.removeprefix(portal.url))


def in_django(folder: Path, *call: str) -> None:
    """Calls a function of this module in a process of its own, on the portal's data."""
    env = os.environ | {"SITEPORTAL_DATA_DIR": str(folder / "data")}
    subprocess.run([sys.executable, "-m", "benchmarks.million_spans", *call], env=env, check=True)


def charts_s(portal: Portal, site: Any, folder: Path) -> Iterator[list[float]]:
    """In a profile on disk, as people have, where the browser keeps the scripts it has compiled."""
    month = f"start={FIRST_TS}&end={FIRST_TS + RANGES_S['month']}"
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(folder, executable_path=chromium())
        context.add_cookies(portal.browser_cookies())
        page = context.new_page()
        for _ in range(9):
            page.goto(f"{site.pages}activity/?{month}", wait_until="commit")
            drawn = page.wait_for_function(IS_DRAWN).json_value()
            page.get_by_role("button", name="Day", exact=True).click()
            time.sleep(2)
            pressed = page.evaluate(PRESS_MONTH)
            again = page.wait_for_function(IS_DRAWN).json_value() - pressed
            yield [ms / 1000 for ms in (*page.evaluate(ARRIVALS), drawn, again)]
            page.goto("about:blank")
            time.sleep(1)


if __name__ == "__main__":
    launcher.load_django(datadir.chosen())
    {"fill": fill, "profile": profile}[sys.argv[1]](*sys.argv[2:])
