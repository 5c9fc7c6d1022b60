"""200 walls through the running portal, from import to export: `make walls`."""

import io
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ml.simulate import examples
from tests import walls
from tests.running import Portal, until

WALLS, VIDEOS = 200, 20
FIRST_TS = 1_780_300_800


@contextmanager
def timed(what: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    print(f"{what}\t{time.perf_counter() - began:.2f} s", flush=True)


def test_many_walls(tmp_path: Path) -> None:
    film = examples.write(tmp_path / "a.mp4", examples.trench((960, 540), "crouch"), 4).read_bytes()
    with Portal(tmp_path) as portal, portal.new_project() as site:
        method = site.post("methods/", json=walls.PLASTER).json()["id"]
        table = "element,area\n" + "".join(f"Wall {n},Level {n % 5}\n" for n in range(WALLS))
        with timed("\nImport"):
            site.post(f"elements/csv/?method={method}", content=table).raise_for_status()
        ids = [each["id"] for each in site.get("inspections/?page_size=1000").json()["results"]]
        for number in range(VIDEOS):
            start = FIRST_TS + 3600 * number
            recording = site.upload(film, f"{number}.mp4", start, "footage-uploads")
            site.finished(recording)
            for at, label in enumerate(walls.STEPS.values()):
                times = {"start": start + 2 * at, "end": start + 2 * at + 2}
                site.post("spans/", json={"recording": recording, "label": label} | times)
            for pk in ids[number::VIDEOS]:
                site.post(f"inspections/{pk}/recordings/", json={"recordings": [recording]})
                site.post(f"inspections/{pk}/decide/", json={"decision": "pass"}).raise_for_status()
        for path in ("inspections/", f"inspections/{ids[0]}/", "footage/?show=all"):
            site.get(site.pages + path)
            with timed(f"The page {path}"):
                site.get(site.pages + path).raise_for_status()
        with timed("Sign all"):
            assert not site.post("reports/", json={"inspections": ids}).json()["refusals"]
        with timed("Print the rest"):
            last = site.get("reports/?page_size=1000").json()["results"][-1]["id"]
            until(lambda: time.sleep(1) or site.get(f"reports/{last}/").json()["sha256"], 1800)
        with timed("The register as CSV"):
            assert site.get("inspections/csv/").text.count("Signed: passed") == WALLS
        with timed("The ZIP"):
            content = site.get("inspections/zip/").content
    exported = zipfile.ZipFile(io.BytesIO(content))
    (certificate,) = (exported.read(name) for name in exported.namelist() if ".pem" in name)
    pdfs = [exported.read(name) for name in exported.namelist() if name.endswith(".pdf")]
    assert len(pdfs) == WALLS and all(walls.is_sealed(pdf, certificate) for pdf in pdfs)
    print(f"{len(content) / 1e6:.0f} MB, and every seal holds")
