"""Saving and loading either kind of model."""

from pathlib import Path

from longwatch.errors import ModelError, OptionError, require_type
from longwatch.events.model import Model
from longwatch.events.storage import pack_events, unpack_events
from longwatch.groups.model import GroupModel
from longwatch.groups.storage import pack_groups, unpack_groups
from longwatch.modelfile import damaged, read_archive, write_archive
from longwatch.motion.settings import MotionSettings
from longwatch.people.settings import People
from longwatch.types import StrPath

AnyModel = Model | GroupModel


def save_model(model: AnyModel, path: StrPath) -> None:
    """Write a model as one file, atomically."""
    kind, (description, arrays) = (
        ("events", pack_events(model)) if isinstance(model, Model) else ("groups", pack_groups(model))
    )
    write_archive(Path(path), {"kind": kind, **description}, arrays)


def load_model(path: StrPath) -> AnyModel:
    """Raises a ModelError if the file is missing, damaged or of a newer format."""
    description, arrays = read_archive(Path(path))
    if (kind := description.get("kind")) not in ("events", "groups"):
        raise ModelError(f"{path}: this longwatch knows no model of kind {kind!r}. Upgrade longwatch.")
    try:
        return unpack_events(description, arrays) if kind == "events" else unpack_groups(description, arrays)
    except (KeyError, ValueError, TypeError, IndexError) as error:
        raise damaged(
            Path(path), f"{error} is missing" if isinstance(error, KeyError) else str(error)
        ) from error


def model_of(model: AnyModel | StrPath) -> AnyModel:
    return model if isinstance(model, AnyModel) else load_model(model)


def motion_of(model: AnyModel, people: People | None) -> MotionSettings:
    """The settings to open the index with. Options that the model would ignore are refused."""
    require_type(People, people=people)
    if isinstance(model, GroupModel):
        return MotionSettings()
    refuse_people(people)
    return model.motion


def refuse_people(people: People | None) -> None:
    if people not in (None, People()):
        raise OptionError(
            "--people, --detector, --backbone and --no-int8 are for a model trained with --kind groups."
        )
