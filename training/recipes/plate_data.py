"""The plate photos and their foils, studied by the teacher and split for training."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from app.arrays import Floats, Pixels, Tensor
from app.errors import BadInput
from app.inference.waiter import PLATE_LABELS
from app.preprocessing.tensor import resize
from training import teacher
from training.datasets import decode_all, foils, split_by_group
from training.readers.detect import part
from training.readers.items import Item
from training.runs import Run
from training.synthesis.dishes import dish_masks
from training.synthesis.plates import SIZE, UNKNOWN, Plate

_FOILS = (
    ("sign/scenes.parquet", 200),
    ("sign/train.parquet", 1500),
    ("object/train.parquet", 3000),
)


@dataclass(frozen=True)
class Kitchen:
    """One side of the split."""

    plates: list[Plate]
    sources: list[str]
    descriptions: Tensor
    """The teacher's, centred and of unit length, one for each plate."""

    other_photos: list[list[Pixels]]
    """Photos of anything else, by kind."""

    def pick(self, rng: np.random.Generator, label: int) -> int:
        odds = self._odds[label]
        return int(odds.searchsorted(rng.random() * odds[-1], "right"))

    @cached_property
    def _odds(self) -> Floats:
        """A source counts by the fourth root of its size: its photos may all show ten dishes."""
        rows = pd.DataFrame({"source": self.sources, "label": [p.label for p in self.plates]})
        odds = rows.groupby(["source", "label"])["label"].transform("size").to_numpy() ** -0.75
        return np.cumsum(odds * (rows["label"].to_numpy() == np.arange(UNKNOWN)[:, None]), axis=1)


def source_of(item: Item) -> str:
    return str(item.columns.get("source", ""))


def read_kitchens(run: Run, items: list[Item]) -> tuple[Kitchen, Kitchen]:
    """Return what to train on and what to validate on, neither with the source `run.without`."""
    if {item.label for item in items} != set(PLATE_LABELS):
        raise BadInput(f"The plate recipe needs exactly the classes {', '.join(PLATE_LABELS)}.")
    examples = decode_all(run, items, SIZE, keep=2 * SIZE)
    tokens = teacher.describe([example.pixels for example in examples], run.checkpoints)
    masks = dish_masks(tokens[:, 1:].reshape(len(tokens), teacher.GRID, teacher.GRID, -1))
    descriptions = tokens[:, 0] - tokens[:, 0].mean(axis=0)
    descriptions /= np.linalg.norm(descriptions, axis=1, keepdims=True)
    dishes = [
        Plate(resize(example.pixels, SIZE, SIZE), mask, PLATE_LABELS.index(example.item.label))
        for example, mask in zip(examples, masks, strict=True)
    ]
    sources = np.array([source_of(example.item) for example in examples])
    groups = [example.item.group or example.digest for example in examples]
    strata = [f"{source}{dish.label}" for source, dish in zip(sources, dishes, strict=True)]
    others = [foils(run, part(run.data, "plate").parent / name, count) for name, count in _FOILS]
    others.append(others[0])  # Scenes are the only sharp photos, so they count double.
    kitchens = []
    for side, rows in enumerate(split_by_group(groups, strata, 0.2, run.seed)):
        rows = rows[sources[rows] != run.without]
        photos = [[p for i, p in enumerate(kind) if (i % 5 == 0) == side] for kind in others]
        photos = [kind for kind in photos if kind] or [[np.full((8, 8, 3), 128, np.uint8)]]
        plates = [dishes[row] for row in rows]
        kitchens.append(Kitchen(plates, sources[rows].tolist(), descriptions[rows], photos))
    return kitchens[0], kitchens[1]
