"""`traffic`: one forecaster for any link, or that forecaster tuned to a user's own links."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from app.errors import BadInput
from app.inference.distribution import Distribution
from app.preprocessing.history import Scale
from app.preprocessing.series.readings import Series
from app.store.manifest import Figure, ForecasterManifest, read_manifest
from app.store.versions import Forecaster
from training import backtest
from training.export import reopen
from training.loop import Schedule, train
from training.readers.detect import part
from training.recipes import traffic_network
from training.recipes.traffic_data import (
    LEFT_OUT,
    Examples,
    any_of,
    examples,
    read_links,
    read_source,
    training_links,
)
from training.report.forecasters import forecaster_scores
from training.runs import Run, Scores, Trained
from training.synthesis.links import invented

LINKS_PER_EPOCH, VALIDATION_LINKS, TUNING_LINKS = 1000, 600, 1500
TUNING = Schedule(epochs=6, steps_per_epoch=100, learning_rate=3e-4, weight_decay=0.0)
ROWS = 48

DESCRIPTION = "Forecasts any link's traffic, in any unit, as a distribution for each step ahead."
CREDIT = (
    "Trained on Abilene and GÉANT (SNDlib), LINX (ONS Data Science Campus, OGL 3), Numenta NAB "
    "(MIT), Seattle IX and generated series. Validated on ESnet (Mallick et al.), Barcelona LTE "
    "(Perifanis et al.) and LTE cells from rdemarqui. Tested on the UK and European series of "
    "Cortez, Rio, Rocha and Sousa, through Hyndman's Time Series Data Library (its R package is "
    "GPL-3). Where no terms are named, they are unknown."
)
LIMITS = """\
- It sees only the series: it cannot know of a holiday, a match or planned work until the traffic
  shows it.
- It looks back nine weeks, so it knows no yearly cycle.
- Each step's distribution stands alone. The chance of passing capacity at any time is not their
  sum.
- With under two days of history it cannot see the daily cycle, and with under two weeks, the
  weekly one."""


def fit(run: Run) -> Trained:
    if run.base:
        return _fine_tune(run, run.base)
    if not (part(run.data, "traffic") / "train").is_dir():
        raise BadInput(
            "To train on your own links, start from the shipped model: add --base traffic."
        )
    spec, schedule = traffic_network.INPUT, run.scheduled(traffic_network.SCHEDULE)
    left_out = any_of([read_source(run.data, name) for name in LEFT_OUT])
    validation = examples(np.random.default_rng(0), left_out, VALIDATION_LINKS, spec)
    rng = np.random.default_rng(run.seed)
    training = examples(rng, training_links(run.data), LINKS_PER_EPOCH * schedule.epochs, spec)
    task = traffic_network.task(training, validation, schedule, traffic_network.build)
    manifest = ForecasterManifest(description=DESCRIPTION, credit=CREDIT, input=spec)
    fitted = train(task, run.seed, run.checkpoints)
    return Trained(
        fitted, manifest, partial(_widened, validation), partial(score, run), LIMITS, rows=ROWS
    )


def score(run: Run, model: Forecaster) -> Scores:
    """Backtest on the test series and the sources left out, or else on the links in `run.data`."""
    folder, forecast = part(run.data, "traffic"), backtest.quantiles_of(model)
    standard = (folder / "test").is_dir()
    links = {
        name.rpartition(": ")[2] if standard else name: link
        for name, link in read_links(folder / "test" if standard else run.data, run.reading).items()
    }
    tests = {name: backtest.backtest(forecast, link) for name, link in links.items()}
    groups = {name: [test] for name, test in tests.items()}
    if len(groups) > 8:
        groups = {f"Mean of {len(tests)} links": list(tests.values())}
    if standard and (folder / "train").is_dir():
        groups |= {
            f"{name}, left out": left_out_tests(run.data, name, forecast) for name in LEFT_OUT
        }
    figures: list[Figure] = [
        f for name, group in groups.items() for f in backtest.figures(name, group)
    ]
    return forecaster_scores(figures, tests)


def left_out_tests(
    data: Path, source: str, forecast: backtest.Quantiles
) -> list[backtest.Backtest]:
    """About 120 forecasts, spread over the source's links and their last thirds."""
    links = read_source(data, source)
    links = links[:: len(links) // 20 + 1]
    return [backtest.backtest(forecast, link, most=120 // len(links)) for link in links]


def _fine_tune(run: Run, base: Path) -> Trained:
    """Train on the first 55% of each link and validate up to 2/3; the backtest has the rest."""
    manifest, spec = read_manifest(base), traffic_network.INPUT
    if manifest.input != spec:
        raise BadInput("--base must name a model made by the traffic recipe.")
    links = list(read_links(run.data, run.reading).values())
    for note in dict.fromkeys(note for link in links for note in link.notes):
        run.note(note)
    if min(len(link.values) for link in links) < 200:
        raise BadInput("Fine-tuning needs at least 200 readings of each link.")

    def first(share: float) -> list[list[Series]]:
        return [
            [replace(link, values=link.values[: int(share * len(link.values))]) for link in links]
        ]

    own, rng = any_of(first(0.55)), np.random.default_rng(run.seed)
    validation = examples(rng, any_of(first(2 / 3)), VALIDATION_LINKS, spec, since=0.55 * 1.5)
    # Invented links keep it from forgetting what these few do not show.
    training = examples(
        rng, lambda r: own(r) if r.random() < 0.6 else invented(r), TUNING_LINKS, spec
    )
    task = traffic_network.task(training, validation, run.scheduled(TUNING), partial(reopen, base))
    credit = f"Fine-tuned on its owner's links. The base model: {manifest.credit}"
    manifest = ForecasterManifest(description=DESCRIPTION, credit=credit, input=spec)
    fitted = train(task, run.seed, run.checkpoints)
    return Trained(
        fitted, manifest, partial(_widened, validation), partial(score, run), LIMITS, rows=ROWS
    )


def _widened(validation: Examples, model: Forecaster) -> ForecasterManifest:
    """Stretch the distributions until their 10% to 90% ranges hold 80% of the validation values."""
    rows, targets = validation
    output = model.network(rows.astype(np.float32))
    scale = Scale(level=1, floor=0, last=0, spread=np.full((len(rows), 1), 0.01))
    truth = scale.to_caller(targets[:, :1])[:, 0]

    def miss(widening: float) -> float:
        low, high = Distribution(output, scale, widening).quantiles(np.array([0.1, 0.9])).T
        return float(abs(((low <= truth) & (truth <= high)).mean() - 0.8))

    widening = min(np.arange(0.8, 1.31, 0.02).round(2).tolist(), key=miss)
    return model.manifest.model_copy(update={"widening": widening})
