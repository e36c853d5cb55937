"""A trained network to a version folder that the service can load."""

import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version as installed
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from app.arrays import Tensor
from app.errors import BrokenModel
from app.store.engines import LiteRTNetwork, TensorFlowNetwork
from app.store.manifest import (
    ARCHITECTURE,
    CARD,
    COMPILED,
    KNOWN,
    LOCATOR,
    MANIFEST,
    Manifest,
    checksum,
)
from app.store.versions import load_version, version_folders
from training.cards import model_card
from training.runs import Check, Scores, Trained

INT8_LOSS = 0.001
"""How much validation quality 8 bits may cost; one example, where that is more."""

INT8_DRIFT = 0.1
"""How far 8 bits may move the logits, as a standard deviation, so that both engines agree."""

# Only the convolutions are quantised: logits in 8 bits would move in coarse steps.
_FLOAT_OPERATIONS = ["MEAN", "FULLY_CONNECTED", "L2_NORMALIZATION", "REDUCE_MAX", "CONCATENATION"]


def export(
    trained: Trained, model: Path, about: dict[str, str | int]
) -> tuple[Path, Manifest, Scores]:
    """Write the next version under `model`. It appears whole and checked, or not at all."""
    model.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=model) as staging:
        folder = Path(staging, model.name, "0")
        network = trained.fitted.network
        facts = about | {
            "maitre": installed("maitre"),
            "epochs": len(trained.fitted.history),
            "parameters": network.count_params(),
            "compiled": _write_network(network, folder, trained.rows, trained.check),
        }
        if trained.locator:
            locator, check = trained.locator
            facts["locator_parameters"] = locator.network.count_params()
            facts["locator_compiled"] = _write_network(locator.network, folder / LOCATOR, 1, check)
        _write_manifest(trained.manifest, folder)
        loaded = load_version(folder)
        manifest = trained.calibrate(loaded)
        scores = trained.score(replace(loaded, manifest=manifest))  # type: ignore[arg-type]
        manifest = manifest.model_copy(update={"training": facts, "quality": scores.figures})
        (folder / CARD).write_text(model_card(model.name, manifest, trained.limits), "utf-8")
        _write_manifest(manifest, folder)
        load_version(folder, "tensorflow")
        return (
            folder.rename(model / str(max(version_folders(model), default=0) + 1)),
            manifest,
            scores,
        )


def reopen(folder: Path) -> keras.Model:
    """Return an exported network as a Keras model that can be trained further."""
    network = keras.models.model_from_json((folder / ARCHITECTURE).read_text("utf-8"))
    for variable, saved in zip(
        network.variables, tf.saved_model.load(str(folder)).variables, strict=True
    ):
        variable.assign(saved.numpy())
    return network


def _write_network(network: keras.Model, folder: Path, rows: int, check: Check | None) -> str:
    """Write both forms of a network, and return the compiled one's precision."""
    network.export(folder, verbose=False)
    (folder / COMPILED).parent.mkdir()
    (folder / ARCHITECTURE).write_text(network.to_json(), "utf-8")
    inputs = _known_inputs(network.input_shape[1:])
    expected = TensorFlowNetwork(folder)(inputs)
    precision = "float32"
    with tempfile.TemporaryDirectory() as fixed, warnings.catch_warnings(action="ignore"):
        shape = tf.TensorSpec((rows, *network.input_shape[1:]))
        network.export(fixed, verbose=False, input_signature=[shape])
        exact = tf.lite.TFLiteConverter.from_saved_model(fixed).convert()
        compiled = _install(exact, folder)
        if not np.allclose(compiled(inputs), expected, rtol=1e-3, atol=1e-3 * np.ptp(expected)):
            raise BrokenModel("The compiled network disagrees with its SavedModel.")
        if check:
            small = _install(_quantise(fixed, check.inputs), folder)
            before, after = check.score(compiled), check.score(small)
            drift = (small(check.inputs) - compiled(check.inputs)).std()
            print(f"Validation: {before:.2%} in float32, {after:.2%} in int8; drift {drift:.3f}.")
            if before - after <= max(INT8_LOSS, 1 / check.samples) + 1e-9 and drift <= INT8_DRIFT:
                compiled, precision = small, "int8"
            else:
                _install(exact, folder)
    np.savez_compressed(folder / KNOWN, inputs=inputs, tensorflow=expected, litert=compiled(inputs))
    return precision


def _install(content: bytes, folder: Path) -> LiteRTNetwork:
    (folder / COMPILED).write_bytes(content)
    return LiteRTNetwork(folder)


def _quantise(saved_model: str, inputs: Tensor) -> bytes:
    def examples() -> Iterator[list[Tensor]]:
        return ([row[None]] for row in inputs)

    converter = tf.lite.TFLiteConverter.from_saved_model(saved_model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = examples
    options = tf.lite.experimental.QuantizationDebugOptions(denylisted_ops=_FLOAT_OPERATIONS)
    quantiser = tf.lite.experimental.QuantizationDebugger(
        converter=converter, debug_dataset=examples, debug_options=options
    )
    content: bytes = quantiser.get_nondebug_quantized_model()
    return content


def _known_inputs(shape: tuple[int, ...]) -> Tensor:
    """Two patterns of coarse blocks: they hold no training data, and they compress well."""
    blocks = np.random.default_rng(0).integers(0, 17, (2, *(min(side, 8) for side in shape))) / 16
    index = np.ix_(np.arange(2), *(np.arange(side) * min(side, 8) // side for side in shape))
    return blocks[index].astype(np.float32)


def _write_manifest(manifest: Manifest, folder: Path) -> None:
    files = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    sums = {
        file.as_posix(): checksum(folder / file) for file in files if file not in (MANIFEST, CARD)
    }
    text = manifest.model_copy(update={"checksums": sums}).model_dump_json(indent=2)
    (folder / MANIFEST).write_text(text + "\n", "utf-8")
