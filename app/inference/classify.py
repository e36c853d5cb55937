"""An image in, a classification out: the same for HTTP and the command line."""

import math
from typing import Annotated, NotRequired

from pydantic import BeforeValidator, Field, WithJsonSchema
from typing_extensions import TypedDict

from app.arrays import Box
from app.errors import MaitreError
from app.inference import waiter
from app.inference.examine import examine
from app.inference.verdict import Verdict
from app.inference.versioned import Versioned
from app.preprocessing.image import ImageFile
from app.store.versions import Classifier


def _parse_box(text: str) -> Box:
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise ValueError("give four numbers, x1,y1,x2,y2") from None
    if not (math.isfinite(left + top + right + bottom) and right - left >= 1 and bottom - top >= 1):
        raise ValueError("x2 and y2 must be at least one pixel past x1 and y1")
    return left, top, right, bottom


class ClassifyOptions(Versioned, frozen=True):
    top_k: int = Field(5, ge=1, description="How many classes to return, at most all of them.")
    box: Annotated[Box, BeforeValidator(_parse_box), WithJsonSchema({"type": "string"})] | None = (
        Field(None, description="Classify only x1,y1,x2,y2, in pixels of the upright image.")
    )
    finished: bool | None = Field(None, description="For plates: has the guest finished?")


class Prediction(TypedDict):
    class_id: int
    label: str
    probability: float


class Classification(TypedDict):
    model: str
    version: int
    verdict: Verdict
    box: list[int]
    predictions: list[Prediction]
    action: NotRequired[waiter.Action]


class FileClassification(Classification):
    filename: str


class FileFailure(TypedDict):
    filename: str
    error: str


def classify(model: Classifier, image: ImageFile, options: ClassifyOptions) -> Classification:
    judgement, box = examine(model, image, options.box)
    labels = model.manifest.labels
    order = (-judgement.probabilities).argsort(kind="stable").tolist()
    probabilities = judgement.probabilities.tolist()
    result: Classification = {
        "model": model.name,
        "version": model.version,
        "verdict": judgement.verdict,
        "box": list(map(round, box)),
        "predictions": [
            {"class_id": index, "label": labels[index], "probability": probabilities[index]}
            for index in order[: options.top_k]
        ],
    }
    if waiter.is_plate_model(labels):
        best, runner_up = labels[order[0]], labels[order[1]]
        result["action"] = waiter.action(best, runner_up, judgement.verdict, options.finished)
    return result


def classify_file(
    model: Classifier, filename: str, data: bytes, options: ClassifyOptions, max_pixels: int
) -> FileClassification | FileFailure:
    """Classify one of many files, whose failure must not touch the others."""
    try:
        return {"filename": filename, **classify(model, ImageFile(data, max_pixels), options)}
    except MaitreError as error:
        return {"filename": filename, "error": str(error)}
