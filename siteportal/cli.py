"""The `siteportal` command. Each subcommand imports what it needs, so that all start quickly."""

import json
import sys
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from ml import cards, devices
from ml.bench import trial
from ml.errors import BadInputError
from ml.media.sensors.vocabulary import PER_G, POSITIONS
from ml.teaching.senses import SENSES
from siteportal import operating, printing
from siteportal.operating import data_dir_option

_ONLY_FOR = {
    **dict.fromkeys(("folds", "as_paper"), ("sound", "motion", "steps")),
    **dict.fromkeys(("position", "positions", "unit", "window", "kind"), ("motion",)),
    **dict.fromkeys(("order", "fps"), ("steps",)),
    **dict.fromkeys(("hold_out", "rendered"), ("tools", "excavation")),
    **dict.fromkeys(("method", "leave_out", "size"), ("tools",)),
    "thorough": ("sound", "motion", "tools", "excavation"),
    "zone": ("excavation",),
}
_EXPORTS = {
    "sound": ["sound"],
    "excavation": ["detection"],
    "motion": ["motion"],
    "tools": ["detection", "tools"],
}
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_NEW_FOLDER = click.Path(file_okay=False, path_type=Path)


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BadInputError as error:
            raise click.ClickException(str(error)) from error


def _own(sense: str, given: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, all of which must be for this sense."""
    options = {name: value for name, value in given.items() if value not in (None, False, ())}
    for option in click.get_current_context().command.params:
        if option.name in options and sense not in (senses := _ONLY_FOR.get(option.name, SENSES)):
            raise click.UsageError(f"{option.opts[0]} is only for {' and '.join(senses)}.")
    return options


sense_argument = click.argument("sense", type=click.Choice(SENSES), metavar="SENSE")
_POSITION = click.Choice(POSITIONS, case_sensitive=False)
positions_option = click.option(
    "--position", "positions", multiple=True, type=_POSITION, help="Use only the sensors there."
)
datasets_argument = click.argument(
    "folders", nargs=-1, required=True, type=_FOLDER, metavar="DATASET..."
)
model_option = click.option("--model", "folder", type=_FOLDER, help="Default: the starter.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
rendered_option = click.option(
    "--rendered", is_flag=True, help="Also try it on 2 hours of rendered video, or in 10 rooms."
)


def _model(folder: Path | None, sense: str) -> cards.Model:
    if not (folder or cards.has_starter(sense)):
        raise click.UsageError(f"There is no starter for {sense}. Train a model, and give --model.")
    return cards.load(folder, sense) if folder else cards.starter(sense)


@click.group(cls=Commands, commands=operating.COMMANDS)
@click.version_option(package_name="siteportal")
def main() -> None:
    """SitePortal watches construction sites."""


_UP_OPTIONS = [
    click.option(
        "--port", type=click.IntRange(1, 65535), help="Default: 8000, or 8443 with --lan."
    ),
    data_dir_option,
    click.option("--no-demo", is_flag=True, help="Make no demo project on a first start."),
    click.option("--lan", is_flag=True, help="Serve the site's network, over HTTPS."),
    click.option("--public-url", help="With --lan: the address that phones and links use."),
    click.option("--bind", help="With --lan: the one IPv4 address to listen on. Default: all."),
    click.option("--cert", type=_FILE, help="With --lan: your own certificate chain, as PEM."),
    click.option("--key", type=_FILE, help="Its private key, if that is a separate file."),
]


def up_options(command: Any) -> Any:
    return reduce(lambda decorated, option: option(decorated), reversed(_UP_OPTIONS), command)


def _address(cert: Path | None, key: Path | None, **options: Any) -> Any:
    from siteportal import address

    if (cert and not options["lan"]) or (key and not cert):
        raise click.UsageError("--key goes with --cert, and --cert with --lan.")
    return address.choose(**{name: options[name] for name in ("port", "lan", "public_url", "bind")})


@main.command()
@up_options
def up(data_dir: Path, no_demo: bool, **options: Any) -> None:
    """Run the whole portal on this machine."""
    from siteportal import launcher

    address, cert, key = _address(**options), options["cert"], options["key"]
    launcher.up(data_dir.resolve(), address, cert, key, demo=not no_demo)


@main.command()
@up_options
@click.option("--remove", is_flag=True, help="Stop it, and no longer start it at boot.")
def autostart(remove: bool, **options: Any) -> None:
    """Run `up` with these options now, and whenever this machine starts."""
    from siteportal import autostart

    if not remove:
        _address(**options)
    click.echo(autostart.remove() if remove else autostart.install(options))


@main.command()
def fetch() -> None:
    """Download the pose model, which finds skeletons in video."""
    click.echo(import_module("ml.pose.blazepose").fetch())


@main.command("export-starters")
def export_starters() -> None:
    """Get each starter ready to run, which its first use would otherwise wait for."""
    saved = import_module("ml.runtime").Saved
    for sense, parts in _EXPORTS.items():
        for part in parts:
            saved(cards.starter(sense), f"ml.{part}.export").onnx()


@main.command()
@sense_argument
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@model_option
@click.option("--min-score", type=click.FloatRange(0, 1), help="In place of the card's threshold.")
@click.option("--zone", help='Its corners, in fractions of the picture: "x,y x,y x,y".')
@click.option("--order", help="The required steps: a,b,c. Default: the order it was trained on.")
@click.option("--fps", type=click.FloatRange(1, 1000), help="Of an OpenPose folder. Default: 30.")
@click.option("--method", type=click.Choice(["outline", "idol", "box"]), help="Of placing a tool.")
@click.option("--position", type=_POSITION, help="Where it was worn, if the file does not say.")
@click.option("--unit", type=click.Choice(list(PER_G)), help="Of its acceleration.")
@json_option
def analyze(
    sense: str,
    paths: tuple[str, ...],
    folder: Path | None,
    min_score: float | None,
    as_json: bool,
    **how: Any,
) -> None:
    """Find the activities in recordings, or the things in photos. Needs no server."""
    if "zone" in (how := _own(sense, how)):
        how["outline"] = import_module("ml.excavation.zones").parsed(how.pop("zone"))
    devices.choose_for(map(Path, paths))
    analyse_file = partial(import_module(f"ml.{sense}.analyse").analyse_file, **how)
    model, failed = _model(folder, sense), False
    for path in paths:
        try:
            with printing.Progress() as progress:
                found = analyse_file(Path(path), model, min_score, partial(progress, path))
            result = {"file": path, "model": model.card.version, **found}
        except BadInputError as error:
            result = {"file": path, "error": str(error)}
        failed |= "error" in result
        click.echo(json.dumps(result) if as_json else printing.analysis(result))
    sys.exit(failed)


@main.command()
@sense_argument
@datasets_argument
@click.option("--out", required=True, type=_NEW_FOLDER, help="The folder for the new model.")
@click.option("--from", "start", help="A model's folder, or `pretrained`. Default: the starter.")
@click.option("--steps", type=click.IntRange(1), help="Fewer is quicker and less accurate.")
@click.option("--thorough", is_flag=True, help="Retrain the network itself: slow, and may forget.")
@click.option("--folds", type=click.IntRange(2, 20), help="Also cross-validate, for the card.")
@click.option("--paper", "as_paper", is_flag=True, help="Use the paper's own recipe: the baseline.")
@click.option("--hold-out", type=click.IntRange(2, 20), help="Test on 1 group in N, for the card.")
@click.option("--leave-out", multiple=True, metavar="GROUP", help="Test on this group too.")
@click.option("--classifier", "size", type=click.Choice(["b0", "b7"]), help="Default: b0.")
@click.option("--network", "kind", type=click.Choice(["workernext", "cnn", "lstm"]))
@click.option("--window", type=click.Choice(["2", "5", "10"]), help="In seconds. Default: 5.")
@positions_option
@rendered_option
@click.option("--about", type=_FILE, help="JSON with the card's name, notice and data credits.")
def train(
    sense: str,
    folders: tuple[Path, ...],
    out: Path,
    start: str | None,
    about: Path | None,
    **how: Any,
) -> None:
    """Train a model on labelled recordings or photos."""
    how, training = _own(sense, how), import_module(f"ml.{sense}.train")
    is_fresh = start == cards.PRETRAINED or not (start or cards.has_starter(sense))
    parent = None if is_fresh else _model(Path(start) if start else None, sense)
    with printing.Progress() as progress:
        described = cards.read_about(about) if about else None
        model = training.train(folders, out, parent, progress, about=described, **how)
    if model.card.figures:
        click.echo(printing.figures(model.card.figures["test"]))
    click.echo(f"Wrote {model.card.version} to {out}")


@main.command()
@sense_argument
@datasets_argument
@model_option
@positions_option
@rendered_option
@json_option
def evaluate(
    sense: str, folders: tuple[Path, ...], folder: Path | None, as_json: bool, **how: Any
) -> None:
    """Score a model on labelled recordings or photos that it was not trained on."""
    how, model = _own(sense, how), _model(folder, sense)
    with printing.Progress() as progress:
        scored = import_module(f"ml.{sense}.evaluate").on_folders(model, folders, progress, **how)
    figures = {"model": model.card.version, **scored}
    if figures["left_out"]:
        what = "photos" if "photos" in figures else "recordings"
        click.echo(f"Left out {figures['left_out']} {what} that the model trained on.", err=True)
    click.echo(json.dumps(figures) if as_json else printing.figures(figures))


@main.command()
@click.argument("name", type=click.Choice([*trial.CASES, "alerts"]), default="sound")
@click.option("--minutes", type=click.IntRange(1, 600), help="Of input. Each has its default.")
@json_option
def bench(name: str, minutes: int | None, as_json: bool) -> None:
    """Time a stock pipeline and ours on the same input, or an alert's way to the browsers."""
    if name == "alerts":
        figures = import_module("siteportal.bench_alerts").run()
    else:
        figures = trial.run(name, minutes)
    result = {"name": name, **figures}
    click.echo(json.dumps(result) if as_json else "\n".join(f"{k}: {v}" for k, v in result.items()))
