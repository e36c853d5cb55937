"""What a recipe is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.arrays import Tensor
from app.preprocessing.series.options import ReadOptions
from app.store.engines import Network
from app.store.manifest import Figure, Manifest

if TYPE_CHECKING:
    from training.loop import Fitted, Schedule


@dataclass(frozen=True)
class Run:
    data: Path
    checkpoints: Path
    seed: int = 0
    epochs: int | None = None
    base: Path | None = None
    """The version folder of a model to start from."""

    without: str | None = None
    """A source to leave out of training, and to score on."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    notes: list[str] = field(default_factory=list)

    def note(self, message: str) -> None:
        print(message, flush=True)
        self.notes.append(message)

    def scheduled(self, schedule: "Schedule") -> "Schedule":
        return replace(schedule, epochs=self.epochs or schedule.epochs)


@dataclass(frozen=True)
class Check:
    """How to tell whether a network is still as good in 8 bits."""

    inputs: Tensor
    """Typical inputs, from which the 8-bit ranges are set."""

    score: Callable[[Network], float]
    """Validation quality, from 0 to 1."""

    samples: int


@dataclass(frozen=True)
class Trained:
    fitted: "Fitted"
    manifest: Manifest
    calibrate: Callable[[Any], Manifest]
    """Given the exported model, returns its manifest with what is fitted on validation data."""

    score: Callable[[Any], "Scores"]
    """Given the calibrated model, measures it."""

    limits: str
    """Known failures, for the model card."""

    check: Check | None = None
    rows: int = 1
    """The compiled form's batch size."""

    locator: "tuple[Fitted, Check] | None" = None


@dataclass(frozen=True)
class Scores:
    figures: list[Figure]
    pictures: Callable[[], dict[str, bytes]]
    """Draws the report's pictures: PNG by title."""

    table: list[dict[str, str]] = field(default_factory=list)
    """Rows for the report: the scores of each class or series."""
