"""Makes an example ready: its media in one plain form, and the model's suggestions.

Only workers import this module.
"""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from itertools import islice
from pathlib import Path

import numpy as np
from django.db.models import Q
from PIL import Image

from apps.alerts.models import Alert
from apps.crews import tasks as crews
from apps.files import scratch
from apps.inspections.models import Footage
from apps.recordings import pieces, senses, stills
from apps.recordings.models import MOTION, SOUND, STEPS
from apps.teaching import examples
from apps.teaching.models import Example
from apps.toolmaps.models import Pin
from apps.web.streaming import as_csv
from ml import tables
from ml.detection import boxes
from ml.detection.boxes import Pixels
from ml.errors import BadInputError
from ml.media import audio, clips, pictures, video
from ml.media.sensors import reading as sensors
from ml.media.sensors.streams import Stream
from ml.media.sensors.vocabulary import ACC, GYRO, LINEAR
from ml.motion import signals
from ml.pose import heads, stored
from ml.pose import reading as skeletons
from ml.pose.skeletons import ARMS, HIPS, SEEN, Poses
from ml.teaching import likeness, strips
from ml.tools import analyse as scans

LONGEST_S, MOST_FRAMES = 3600, 30
_PICTURE_PX, _VIDEO_PX = 1280, 640
_MOST_SUGGESTED = 300
_UNITS = {ACC: "_g", LINEAR: "_g", GYRO: "_rad/s"}
_TOO_LONG = "It is over an hour long. Cut it, and send the parts."


def prepare(example: Example) -> None:
    """Fills in its fields, and does not save them."""
    with example.given.local() as source, example.folder.draft() as out:
        out.mkdir()
        with plainly(source):
            _prepare(example, next(source.glob("*"), None), out)
        example.size = sum(each.stat().st_size for each in out.iterdir())


@contextmanager
def plainly(folder: Path, called: str = "It") -> Iterator[None]:
    """Takes the server's paths out of a refusal."""
    try:
        yield
    except BadInputError as error:
        said = str(error).replace(f"{folder}/", "").replace(str(folder), called)
        raise BadInputError(said) from error


def _prepare(example: Example, given: Path | None, out: Path) -> None:
    if given and given.is_file():
        example.given_sha256 = _digest(given)
        same = Q(given_sha256=example.given_sha256) | Q(kept_sha256=example.given_sha256)
        if (
            Example.objects.filter(same, sense=example.sense, is_ready=True)
            .exclude(state=Example.State.SKIPPED)
            .exists()
        ):
            raise BadInputError("It is here already. A copy would make the test too easy.")
    {SOUND: _sound, MOTION: _movement, STEPS: _steps}.get(example.sense, _pictures)(
        example, given, out
    )
    example.kept_sha256 = _digest(out / (example.frame(0) if example.frames else example.clip).name)
    if example.state == Example.State.WAITING:
        example.suggestions = list(islice(_suggestions(example, out), _MOST_SUGGESTED))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _window_ts(example: Example) -> tuple[float, float]:
    assert example.recording
    zero_ts = example.recording.extent[0]
    return zero_ts + example.window_s[0], zero_ts + example.window_s[1]


def _sound(example: Example, given: Path | None, out: Path) -> None:
    if given:
        samples = audio.read(given, LONGEST_S)
    else:
        assert example.recording
        tape = pieces.Tape(example.recording, *_window_ts(example))
        samples = tape.read(0, tape.length)
    example.duration_s = len(samples) / audio.SAMPLE_RATE_HZ
    if example.duration_s < 0.2 or not samples.any():
        raise BadInputError("It is silent, or under 0.2 s long.")
    (out / example.clip.name).write_bytes(pieces.encode(samples))
    example.likeness = likeness.of_sound(samples)
    _keep_strip(out, strips.spectrogram(samples))


def _movement(example: Example, given: Path | None, out: Path) -> None:
    """Of the sensors that the model takes, at the times of the first."""
    spec = signals.Spec(**senses.model_in_use(MOTION).card.input)
    if given:
        worn = signals.needed(sensors.read_file(given, spec.sensors[0][0]).streams, spec)
    else:
        assert example.recording
        whole = signals.needed(crews.streams_of(example.recording, *example.window_s), spec)
        worn = [_cut(each, *example.window_s) for each in whole]
    times_s = worn[0].times_s
    if len(times_s) < 2 or times_s[-1] - times_s[0] < spec.window_s:
        raise BadInputError(f"It is under {spec.window_s} s long.")
    if (duration_s := worn[0].recorded[-1][1] - times_s[0]) > LONGEST_S + 1:
        raise BadInputError(_TOO_LONG)
    values = np.hstack([each.at(times_s) for each in worn])
    names = [
        f"{s.position}_{s.kind}_{axis}{_UNITS.get(s.kind, '')}" for s in worn for axis in "xyz"
    ]
    rows = np.column_stack([times_s := times_s - times_s[0], values])
    np.savetxt(
        out / example.clip.name, rows, "%.4f", ",", header=",".join(["time_s", *names]), comments=""
    )
    example.duration_s = duration_s
    example.likeness = likeness.of_movement(values[:, :3], worn[0].rate_hz)
    _keep_strip(out, strips.traces(times_s, list(values.T[:3]), duration_s))


def _cut(stream: Stream, start_s: float, end_s: float) -> Stream:
    within = slice(*np.searchsorted(stream.times_s, (start_s, end_s)))
    return replace(stream, times_s=stream.times_s[within], values=stream.values[within])


def _steps(example: Example, given: Path | None, out: Path) -> None:
    poses = _poses(example, given, out)
    if not (poses.joints[..., 2] >= SEEN).any():
        raise BadInputError("Nobody can be seen in it.")
    with (out / example.clip.name).open("wb") as file:
        file.writelines(as_csv(stored.table(poses)))
    heights = np.where(poses.joints[..., 2] >= SEEN, -poses.joints[..., 1], np.nan)
    arms = heights[:, ARMS] - heights[:, HIPS].mean(1, keepdims=True)
    example.duration_s = poses.duration_s
    example.likeness = likeness.of_movement(
        arms / (np.nanstd(arms) or 1), len(arms) / poses.duration_s
    )
    _keep_strip(out, strips.traces(poses.times_s, list(arms.T), poses.duration_s))


def _poses(example: Example, given: Path | None, out: Path) -> Poses:
    if not given:
        footage = Footage.objects.get(pk=example.recording_id or 0)
        if not footage.skeletons.exists():
            raise BadInputError("No skeletons have been found in its recording.")
        return footage.poses(footage.recording.duration_s)
    if given.is_file() and not tables.is_table(given.name):
        if (video.probe(given).duration_s or 0) > LONGEST_S:
            raise BadInputError(_TOO_LONG)
        timed = video.frames(given, 1 / 15)
        clips.write(
            out / "video.mp4",
            ((t, video.upright(x, _VIDEO_PX, enlarge=False)) for t, x in timed),
        )
    if (poses := skeletons.read(given)).duration_s > LONGEST_S:
        raise BadInputError(_TOO_LONG)
    return poses


def _pictures(example: Example, given: Path | None, out: Path) -> None:
    for number, pixels in enumerate(_of_file(given) if given else _of_source(example)):
        (out / example.frame(number).name).write_bytes(
            pictures.jpeg(pictures.shrunk(pixels, _PICTURE_PX), 92)
        )
        example.frames, example.likeness = number + 1, likeness.of_picture(pixels)


def _of_file(path: Path) -> Iterator[Pixels]:
    try:
        yield pictures.read(path)
    except pictures.NotAPictureError:
        if (duration_s := video.probe(path).duration_s or 0) > LONGEST_S:
            raise BadInputError(_TOO_LONG) from None
        timed = video.frames(path, max(duration_s / MOST_FRAMES, 0.5))
        for _, frame in islice(timed, MOST_FRAMES):
            yield video.upright(frame, _PICTURE_PX, enlarge=False)


def _of_source(example: Example) -> Iterator[Pixels]:
    kind, _, key = (example.source or "").partition(":")
    if kind == "alert":  # the look that raised it, and every third before
        with zipfile.ZipFile(io.BytesIO(Alert.objects.get(pk=key).file("frames").read())) as kept:
            for name in [each for each in kept.namelist() if each.endswith(".jpg")][::-3][::-1]:
                yield pictures.read(io.BytesIO(kept.read(name)))
    elif kind == "pin":
        yield _round_the_pin(Pin.objects.get(pk=key))
    elif example.recording and (still := stills.within(example.recording, *_window_ts(example))):
        yield pictures.read(io.BytesIO(still.read()))
    else:
        raise BadInputError("Its picture is gone.")


def _round_the_pin(pin: Pin) -> Pixels:
    """The box then lies at `examples.PIN_BOX`. Heads are blurred, as in the pin's own photo."""
    recording = pin.scan.recording
    with (
        recording.original.local() as path,
        scratch.folder() as work,
        scans.opened(path, recording.name, work) as scan,
    ):
        view = next((v for shot in scan.shots if (v := shot.read()).name == pin.frame), None)
    if not view:
        raise BadInputError("Its picture is gone.")
    box = np.array(pin.box) / view.scale
    pixels = Image.fromarray(heads.blurred(view.pixels, tools=box[None]))
    x1, y1, x2, y2 = boxes.grown(box, examples.PIN_MARGIN).round().tolist()
    return np.array(pixels.crop((x1, y1, x2, y2)))


def _keep_strip(out: Path, pixels: Pixels) -> None:
    (out / "strip.jpg").write_bytes(pictures.jpeg(np.ascontiguousarray(pixels), 88))


def _suggestions(example: Example, out: Path) -> Iterator[dict]:
    if not (model := senses.in_use(example.sense)):
        return
    analyse = import_module(f"ml.{example.sense}.analyse").analyse_file
    if not example.subject.is_boxed:
        for span in analyse(out / example.clip.name, model, None, lambda _: None).get("spans", ()):
            end_s = min(span["end_s"], example.duration_s)
            if span["label"] in model.card.labels and end_s - span["start_s"] > 0.1:
                yield {"label": span["label"], "start_s": span["start_s"], "end_s": end_s}
    for number in range(example.frames):
        size = np.tile(pictures.read(path := out / example.frame(number).name).shape[1::-1], 2)
        for found in analyse(path, model, None, lambda _: None)["detections"]:
            box = (found["box"] / size).clip(0, 1).round(4)
            if boxes.sizes(box).min() > 0.002:
                yield {"label": found["label"], "frame": number, "box": box.tolist()}


def take_in(example: Example, path: Path) -> None:
    """A copy, under a name that keeps its kind and the words that say where it was worn."""
    with (example.given / examples.file_name(path.name)).draft() as copy:
        path.copy(copy)
