"""The recipes by name."""

from pathlib import Path
from typing import Any, Protocol

from app.errors import NotFound
from app.store.versions import Forecaster, Model
from training.loop import Task
from training.readers.detect import part
from training.recipes import hand, plate, references, sign, traffic, traffic_rnn, transfer
from training.recipes.declared import ImageRecipe
from training.runs import Run, Scores, Trained


class Recipe(Protocol):
    def fit(self, run: Run) -> Trained: ...

    def score(self, run: Run, model: Any) -> Scores: ...


RECIPES: dict[str, Recipe] = {
    "sign": sign,
    "plate": plate,
    "traffic": traffic,
    "hand": hand.HAND,
    "object": transfer.OBJECT,
    "images": transfer.IMAGES,
    "sign-vgg": references.SIGN_VGG,
    "sign-lenet": references.SIGN_LENET,
    "plate-cnn": references.PLATE_CNN,
    "hand-cnn": references.HAND_CNN,
    "traffic-rnn": traffic_rnn,
    "object-mlp": references.OBJECT_MLP,
}


def recipe_for(name: str, run: Run) -> Recipe:
    if name not in RECIPES:
        raise NotFound(f"There is no recipe {name}. The recipes are: {', '.join(RECIPES)}.")
    if run.base and name not in ("images", "traffic"):
        raise NotFound("--base works with the recipes images and traffic.")
    return transfer.images_recipe(run) if name == "images" else RECIPES[name]


def scorer_for(model: Model, data: Path) -> Recipe:
    """A model's own recipe where the data is laid out for it, and a general one otherwise."""
    name = str(model.manifest.training.get("recipe"))
    if isinstance(model, Forecaster):
        return traffic_rnn if name == "traffic-rnn" else traffic
    laid_out = (part(data, name.partition("-")[0]) / "test.parquet").is_file()
    return RECIPES[name] if name in RECIPES and laid_out else transfer.IMAGES


def task_for(name: str, run: Run) -> Task:
    """The training task of a recipe that has just one."""
    recipe = recipe_for(name, run)
    if isinstance(recipe, ImageRecipe):
        return recipe.task(run)
    if recipe is traffic_rnn:
        return traffic_rnn.task(run)
    raise NotFound("compare works with every recipe but sign, plate and traffic.")
