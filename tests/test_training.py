import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from drawings import encoded, shape
from PIL import Image
from typer.testing import CliRunner

from app.errors import BrokenModel
from app.inference.classify import ClassifyOptions, classify
from app.preprocessing.image import ImageFile
from app.store.manifest import CARD
from app.store.versions import load_version
from examples.draw import daily_load, plate, roadside, speed_limit
from training import export, loop
from training.calibration import fit_temperature
from training.cli import cli
from training.recipes import (
    catalog,
    plate_classifier,
    references,
    sign_classifier,
    sign_locator,
    traffic,
    transfer,
)
from training.recipes.kitchen import Kitchen
from training.recipes.sign_data import read_scenes
from training.recipes.traffic_data import LEFT_OUT, SHARES
from training.runs import Run
from training.synthesis.plates import SIZE, Plate

HTML = "<b>disc & $x^$"


def maitre_train(*arguments):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for label, kind in ((HTML, "disc"), ("square", "square")):
        (folder / label).mkdir()
        for index in range(24):
            shape(kind, rng).save(folder / label / f"{index}.png")
    (folder / "square/broken.jpg").write_text("words")
    (folder / "square/copy.png").write_bytes((folder / "square/0.png").read_bytes())
    return folder


def test_photos_in_folders_become_a_served_model(photos, tmp_path, serve):
    output = maitre_train(
        "fit",
        "images",
        "--data",
        photos,
        "--name",
        "shapes",
        "--out",
        tmp_path,
        "--base",
        "sign",
        "--epochs",
        2,
    )
    assert re.search("Skipped .*broken.jpg", output)
    assert re.search("copy.png: it is a duplicate of .*0.png", output)
    rng = np.random.default_rng(1)
    for engine in ("litert", "tensorflow"):
        client = serve(models=tmp_path, engine=engine)
        for kind, label in (("disc", HTML), ("square", "square")):
            result = client.post("/classify/shapes", content=encoded(shape(kind, rng))).json()
            assert (result["version"], result["predictions"][0]["label"]) == (1, label)
        assert (
            client.post("/classify/shapes", content=encoded(roadside([]))).json()["verdict"]
            == "unknown"
        )
    page = (tmp_path / "shapes/report-1.html").read_text()
    assert page.count('src="data:image/png') >= 8
    assert "&lt;b&gt;disc" in page
    assert "http" not in re.sub('"data:[^"]*"', "", page)
    assert "Validation: accuracy" in (tmp_path / "shapes/1" / CARD).read_text()
    assert "All images: accuracy | 100.00%" in maitre_train(
        "evaluate", tmp_path / "shapes", "--data", photos
    )


def test_training_and_serving_give_the_network_the_same_tensor(tmp_path, models):
    data = encoded(roadside([("50", 300, 100, 200)]).resize((1500, 1000)), "JPEG")
    for name in ("train/a/1.jpg", "train/b/1.jpg", "val/a/1.jpg"):
        (tmp_path / "data" / name).parent.mkdir(parents=True)
        (tmp_path / "data" / name).write_bytes(
            data if "val" in name else encoded(speed_limit(name[6]))
        )
    recipe, seen = replace(transfer.IMAGES, input=sign_classifier.INPUT), []
    (trained_on, _), *_ = recipe.task(Run(tmp_path / "data", tmp_path)).validation
    model = load_version(models / "sign/1")
    spy = replace(
        model, locator=None, network=lambda batch: seen.append(batch) or model.network(batch)
    )
    spy = replace(spy, manifest=model.manifest.model_copy(update={"locator": None}))
    classify(spy, ImageFile(data), ClassifyOptions())
    np.testing.assert_array_equal(trained_on, seen[0])


def test_an_interrupted_run_resumes_to_the_same_weights(photos, tmp_path):
    task = replace(references.SIGN_LENET, batch=8).task(Run(photos, tmp_path, epochs=3))
    calls = iter(range(7))

    def interrupted(rng):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return task.next_batch(rng)

    with pytest.raises(KeyboardInterrupt):
        loop.train(replace(task, next_batch=interrupted), 0, tmp_path / "a")
    assert len(list((tmp_path / "a").iterdir())) == 1
    resumed, whole = (loop.train(task, 0, tmp_path / name) for name in "ab")
    for one, other in zip(resumed.network.get_weights(), whole.network.get_weights(), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-6)


def test_a_checkpoint_is_not_reused_once_any_photo_has_changed(photos, tmp_path):
    folder, rng = shutil.copytree(photos, tmp_path / "photos"), np.random.default_rng(9)
    recipe, run = replace(references.SIGN_LENET, batch=1), Run(folder, tmp_path, epochs=1)
    recipe = replace(recipe, groups=lambda examples: [e.item.name for e in examples])
    for _ in range(2):
        loop.train(recipe.task(run), 0, tmp_path / "checkpoints")
        shape("square", rng).save(folder / "square/7.png")
    assert len(list((tmp_path / "checkpoints").iterdir())) == 2


def test_scenes_are_read_as_gtsdb_is_published(tmp_path):
    for index in range(2):
        roadside([], 120, 80).save(tmp_path / f"0000{index}.ppm")
    (tmp_path / "gt.txt").write_text("00001.ppm;10;20;40;50;14\n")
    bare, signed = read_scenes(Run(tmp_path, tmp_path), "train")
    assert bare.boxes.shape == (0, 4)
    assert (signed.boxes.tolist(), signed.labels.tolist()) == ([[10, 20, 40, 50]], [14])


def test_an_export_whose_forms_disagree_leaves_nothing_behind(photos, tmp_path, monkeypatch):
    monkeypatch.setattr(export.LiteRTNetwork, "__call__", lambda _, batch: np.ones((len(batch), 2)))
    trained = replace(references.HAND_CNN, batch=8).fit(Run(photos, tmp_path, epochs=1))
    with pytest.raises(BrokenModel, match="disagrees"):
        export.export(trained, tmp_path / "model", {})
    assert list((tmp_path / "model").iterdir()) == []


def test_the_sign_recipe_trains_both_networks(tmp_path, monkeypatch, serve):
    for network in (sign_classifier, sign_locator):
        monkeypatch.setattr(
            network, "SCHEDULE", replace(network.SCHEDULE, epochs=1, steps_per_epoch=3)
        )
    crops = [
        {"image": {"bytes": encoded(speed_limit(text, size))}, "label": label}
        for text, label in (("30", 1), ("50", 2))
        for size in range(40, 50)
    ]
    scene = {
        "image": {"bytes": encoded(roadside([("50", 100, 100, 60)], 400, 300))},
        "boxes": [[100, 100, 160, 160]],
        "labels": [2],
    }
    pd.DataFrame(crops).to_parquet(tmp_path / "train.parquet")
    pd.DataFrame([scene] * 10).to_parquet(tmp_path / "scenes.parquet")
    maitre_train("fit", "sign", "--data", tmp_path, "--out", tmp_path / "out")
    result = (
        serve(models=tmp_path / "out")
        .post("/classify/sign?top_k=99", content=scene["image"]["bytes"])
        .json()
    )
    assert sum(prediction["probability"] for prediction in result["predictions"]) == pytest.approx(
        1
    )
    assert (tmp_path / "out/sign/1/assets.extra/locator/saved_model.pb").exists()


def test_restaged_plates_keep_their_labels_and_shapes():
    mask = np.asarray(Image.radial_gradient("L").point(lambda level: 255 * (level < 140)))
    dishes = [
        Plate(np.asarray(plate(label > 0).resize((SIZE, SIZE))), mask, label) for label in range(3)
    ]
    kitchen = Kitchen(
        dishes, ["drawn"] * 3, np.ones((3, 384), np.float32), [[np.asarray(roadside([]))]]
    )
    task, rng = (
        plate_classifier.task(kitchen, kitchen, plate_classifier.SCHEDULE),
        np.random.default_rng(0),
    )
    images, targets = task.next_batch(rng)
    assert images.shape[1:] == plate_classifier.INPUT.shape
    assert 0 <= images.min() < images.max() <= 1
    assert targets[:, :4].argmax(axis=1).tolist() == plate_classifier.BATCH


@pytest.fixture
def link(tmp_path):
    times = pd.date_range("2024-01-01", periods=1200, freq="h")
    pd.DataFrame({"time": times, "bits": daily_load(50)}).to_csv(tmp_path / "link.csv", index=False)
    return tmp_path / "link.csv"


def test_the_traffic_recipe_trains_on_its_sources(tmp_path, link, monkeypatch):
    monkeypatch.setattr(traffic, "LINKS_PER_EPOCH", 40)
    monkeypatch.setattr(traffic, "VALIDATION_LINKS", 10)
    monkeypatch.setattr(traffic.traffic_network, "SCHEDULE", loop.Schedule(2, 40, 0.003, 0))
    table = pd.read_csv(link, names=["ds", "y"], header=0, parse_dates=["ds"]).assign(
        unique_id="link"
    )
    (tmp_path / "train").mkdir()
    for source in (*SHARES, *LEFT_OUT):
        table.to_parquet(tmp_path / f"train/{source}.parquet")
    first, second = traffic.fit(Run(tmp_path, tmp_path / "checkpoints")).fitted.history
    assert second.validation_loss < first.validation_loss


def test_the_forecaster_is_tuned_and_backtested_on_a_users_link(tmp_path, link, monkeypatch):
    monkeypatch.setattr(traffic, "TUNING_LINKS", 60)
    monkeypatch.setattr(traffic, "VALIDATION_LINKS", 30)
    maitre_train(
        "fit",
        "traffic",
        "--base",
        "traffic",
        "--data",
        link,
        "--out",
        tmp_path / "out",
        "--epochs",
        1,
    )
    output = maitre_train(
        "evaluate",
        "traffic",
        "--models",
        tmp_path / "out",
        "--data",
        link,
        "--plot",
        tmp_path / "plot.png",
    )
    wql = {method: float(value) for method, value in re.findall(r"WQL(.*?) \| ([\d.]+)", output)}
    assert wql.keys() == {"", " of last value", " of yesterday", " of last week"}
    assert wql[""] == min(wql.values())
    assert (tmp_path / "plot.png").stat().st_size > 10_000


def test_the_reference_rnn_is_served_by_rolling_forward(tmp_path, link, serve):
    maitre_train("fit", "traffic-rnn", "--data", link, "--out", tmp_path / "out", "--epochs", 1)
    body = {"values": daily_load(5).tolist(), "horizon": 6}
    steps = (
        serve(models=tmp_path / "out").post("/forecast/traffic-rnn", json=body).json()["forecast"]
    )
    assert [step["value"] for step in steps] == pytest.approx(daily_load(1, noise=0)[:6], rel=0.1)
    assert all(
        step["quantiles"]["0.1"] < step["value"] < step["quantiles"]["0.9"] for step in steps
    )


@pytest.mark.parametrize(
    ("name", "classes", "parameters"),
    [
        ("sign-lenet", 43, 155_215),
        ("sign-vgg", 43, 2_687_387),
        ("hand-cnn", 24, 221_144),
        ("object-mlp", 10, 820_874),
    ],
)
def test_reference_networks_have_their_published_sizes(name, classes, parameters):
    assert catalog.RECIPES[name].build(classes).count_params() == parameters


def test_compare_takes_one_step_an_epoch_with_full_batches(photos, tmp_path, monkeypatch):
    monkeypatch.setitem(catalog.RECIPES, "hand-cnn", replace(references.HAND_CNN, batch=8))
    output = maitre_train(
        "compare", "hand-cnn", "--data", photos, "--epochs", 2, "--plot", tmp_path / "chart.png"
    )
    assert re.findall(r"\| (\w+) at [\d.]+ \| (\d+) ", output) == [
        ("gd", "2"),
        ("sgd", "10"),
        ("adam", "10"),
    ]
    assert (tmp_path / "chart.png").exists()


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (4000, 5))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_temperature(3 * logits, labels) == pytest.approx(3, rel=0.08)
