"""What callers are told about a model."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from app.store.catalog import Catalog


class Description(TypedDict):
    name: str
    kind: str
    version: int
    versions: list[int]
    engine: str
    description: str
    credit: str
    input: dict[str, Any]
    training: dict[str, Any]
    quality: list[dict[str, Any]]
    labels: NotRequired[list[str]]
    calibration: NotRequired[dict[str, float]]


def describe(catalog: Catalog, name: str, version: int | None = None) -> Description:
    model = catalog.get(name, version)
    shown = model.manifest.model_dump(include=set(Description.__annotations__))
    return {
        "name": name,
        "version": model.version,
        "versions": list(catalog.versions(name)),
        "engine": model.network.engine,
        **shown,  # type: ignore[typeddict-item]
    }
