"""The plate network: MobileNetV4, fine-tuned on restaged photos with DINOv2 as its teacher."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from app.arrays import Floats, Pixels, Tensor
from app.preprocessing.tensor import ImageInput, crop, resize, to_tensor
from training import teacher
from training.backbone import mobilenet
from training.loop import Batch, Schedule, Task, batches_of
from training.recipes.kitchen import RESTAGED, Kitchen
from training.synthesis import camera, plates
from training.synthesis.meals import dirtied
from training.synthesis.patterns import decorated
from training.synthesis.plates import DIRTY, EMPTY, FULL, SIZE, UNKNOWN
from training.synthesis.signs import drawn, outline

INPUT = ImageInput(size=256, scaling="unit")
SCHEDULE = Schedule(epochs=16, steps_per_epoch=100, learning_rate=2e-4, weight_decay=0.05)
BATCH = [EMPTY] * 8 + [DIRTY] * 8 + [FULL] * 6 + [UNKNOWN] * 2
SMOOTHING = 0.1
IMITATION = 5.0
"""The weight of matching the teacher's description of a photo, beside naming its class."""

SCORES = "scores"


def build() -> keras.Model:
    trunk = mobilenet(INPUT.size)
    features = layers.Dropout(0.2)(trunk.output)
    scores = layers.Dense(UNKNOWN + 1, kernel_initializer="zeros", name=SCORES)(features)
    return keras.Model(
        trunk.input, ops.concatenate([scores, layers.Dense(teacher.WIDTH)(features)], 1)
    )


def for_serving(network: keras.Model) -> keras.Model:
    return keras.Model(network.input, network.get_layer(SCORES).output)


def task(train: Kitchen, validation: Kitchen, schedule: Schedule) -> Task:
    tensors = np.stack([to_tensor(plate.pixels, INPUT) for plate in validation.plates])
    labels = np.array([plate.label for plate in validation.plates])
    balance = len(labels) / 3 / np.bincount(labels)[labels]
    targets = np.stack([_target(label) for label in labels]) * balance[:, None].astype(np.float32)
    # So few real photos are held out that restaged views of them steady the choice of checkpoint.
    rng = np.random.default_rng(0)
    held = batches_of(tensors, targets, 16) + [_batch(rng, validation, False) for _ in range(6)]
    return Task(
        "plate",
        build,
        _loss,
        lambda rng: _batch(rng, train, True),
        held,
        schedule,
        classes=UNKNOWN + 1,
    )


def _batch(rng: np.random.Generator, kitchen: Kitchen, imitate: bool) -> Batch:
    tensors, targets = [], []
    for label in BATCH:
        photo, description = _example(rng, kitchen, label)
        tensors.append(to_tensor(camera.relight(rng, photo, 0.7), INPUT))
        targets.append(_target(label, description if imitate else None))
    return np.stack(tensors), np.stack(targets)


def _example(
    rng: np.random.Generator, kitchen: Kitchen, label: int
) -> tuple[Pixels, Floats | None]:
    """Return a photo, and the teacher's description if the dish is as the teacher saw it."""
    if label == UNKNOWN:
        return no_plate(rng, kitchen), None
    staged, patterned, moved = rng.random(3) < [0.3 * (label == DIRTY), 0.25, 0.5]
    row = kitchen.pick(rng, EMPTY if staged else label)
    plate = kitchen.plates[row]
    if patterned and plate.label != FULL and kitchen.sources[row] != RESTAGED:
        plate = decorated(rng, plate)
    if staged:
        plate = dirtied(rng, plate, [kitchen.plates[kitchen.pick(rng, FULL)] for _ in range(3)])
    photo = plates.photographed(rng, plate, _table(rng, kitchen) if moved else None, INPUT.size)
    return photo, kitchen.descriptions[row] if plate is kitchen.plates[row] else None


def no_plate(rng: np.random.Generator, kitchen: Kitchen) -> Pixels:
    """Return a bare table, or a photo of something else, perhaps with a sign in front of it."""
    if rng.random() < 0.15:
        return resize(_table(rng, kitchen), INPUT.size, INPUT.size)
    photos = kitchen.other_photos[rng.integers(len(kitchen.other_photos))]
    photo = photos[rng.integers(len(photos))]
    side = min(photo.shape[:2])
    photo = crop(photo, camera.window(rng, photo, max(side / 6, min(side, 150)), side))
    pixels = resize(photo, INPUT.size, INPUT.size)
    if rng.random() < 0.35:
        face, shape = drawn(rng, INPUT.size)
        matrix, shift = camera.viewpoint(rng, 10, (0.3, 1), 0.15), rng.uniform(-0.1, 0.1, 2)
        mask = camera.warp(outline(shape, INPUT.size), matrix, INPUT.size, shift, 0)
        pixels = camera.backdrop(rng, [pixels], INPUT.size)
        pixels = camera.blend(camera.warp(face, matrix, INPUT.size, shift), pixels, mask)
    return pixels


def _table(rng: np.random.Generator, kitchen: Kitchen) -> Pixels:
    if rng.random() < 0.7:
        return plates.bare_table(rng, kitchen.plates)
    return camera.backdrop(rng, kitchen.other_photos[0], SIZE)


def _target(label: int, description: Floats | None = None) -> Tensor:
    target = np.zeros(UNKNOWN + 1 + teacher.WIDTH, np.float32)
    target[: UNKNOWN + 1] = SMOOTHING / (UNKNOWN + 1)
    target[label] += 1 - SMOOTHING
    if description is not None:
        target[UNKNOWN + 1 :] = description
    return target


def _loss(targets: Any, outputs: Any) -> Any:
    classes = UNKNOWN + 1
    naming = -ops.sum(targets[:, :classes] * ops.log_softmax(outputs[:, :classes]), axis=1)
    likeness = ops.sum(targets[:, classes:] * ops.normalize(outputs[:, classes:]), axis=1)
    return naming - IMITATION * likeness
