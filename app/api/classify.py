"""/classify"""

from typing_extensions import TypedDict

from app.api import spec
from app.api.calls import Call, LeanRoute
from app.api.metrics import count_prediction
from app.api.uploads import named_files, one_file
from app.inference.classify import (
    Classification,
    ClassifyOptions,
    FileClassification,
    FileFailure,
    classify,
    classify_file,
)
from app.preprocessing.image import ImageFile
from app.store.versions import Classifier


class Batch(TypedDict):
    results: list[FileClassification | FileFailure]


async def classify_image(call: Call) -> Classification:
    """Classify one image: the part named `file`, or the body itself."""
    model, options = _model_and_options(call)
    service, content_type = call.service, call.headers.get(b"content-type", b"")
    image = await service.parse(_open, await call.body(), content_type, service.settings.max_pixels)
    result = await service.look(classify, model, image, options)
    _count(result)
    return result


async def classify_batch(call: Call) -> Batch:
    """Classify the parts named `files`. One bad file never fails the others."""
    model, options = _model_and_options(call)
    limits, body = call.service.settings, await call.body()

    def work() -> Batch:
        content_type = call.headers.get(b"content-type", b"")
        files = named_files(body, content_type, b"files", limits.max_batch_files)
        results = [
            classify_file(model, f.filename, f.data, options, limits.max_pixels) for f in files
        ]
        return {"results": results}

    batch = await call.service.heavy.run(work)
    for result in batch["results"]:
        if "error" not in result:
            _count(result)
    return batch


def _open(body: bytes, content_type: bytes, max_pixels: int) -> ImageFile:
    return ImageFile(one_file(body, content_type), max_pixels)


def _count(result: Classification) -> None:
    count_prediction(result["model"], result["verdict"], result["predictions"][0]["label"])


def _model_and_options(call: Call) -> tuple[Classifier, ClassifyOptions]:
    options = call.options(ClassifyOptions)
    model = call.service.catalog.get_as(Classifier, call.path["model"], options.version)
    call.name_model(model.name)
    return model, options


ROUTES = [
    LeanRoute(
        "POST",
        "/classify/{model}",
        classify_image,
        Classification,
        ClassifyOptions,
        spec.form("file", spec.FILE) | {"application/octet-stream": {"schema": spec.FILE}},
    ),
    LeanRoute(
        "POST",
        "/classify/{model}/batch",
        classify_batch,
        Batch,
        ClassifyOptions,
        spec.form("files", {"type": "array", "items": spec.FILE}),
    ),
]
