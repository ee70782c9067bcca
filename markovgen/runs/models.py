"""From `--model` to a model family, and from a family to its stored form and back."""

from typing import Any

from markovgen.common.documents import Malformed, from_json, to_json
from markovgen.common.strict_json import Json
from markovgen.learning.family import ModelFamily
from markovgen.learning.own_family import OwnModel, is_own_model
from markovgen.runs.registries import MODELS
from simulators.errors import check_choice


def family_of(model: Any) -> type[ModelFamily]:
    if is_own_model(model):
        return OwnModel
    return MODELS[check_choice("--model", model, MODELS)]


def stored_architecture(architecture: ModelFamily) -> Json:
    return {"family": architecture.name, **to_json(architecture.storable())}


def read_architecture(stored: Json) -> ModelFamily:
    """It raises `Malformed` if a field is missing or of the wrong type."""
    if "family" not in stored:
        raise Malformed("is missing", "architecture.family")
    name = stored["family"]
    family = OwnModel if name == OwnModel.name else MODELS[check_choice("stored model family", name, MODELS)]
    try:
        return from_json(family, stored)
    except Malformed as error:
        raise error.within("architecture") from None
