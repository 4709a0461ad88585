"""Builds the Bento from a staging folder, so that nothing else of the user's can get in."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import metadata, resources
from pathlib import Path

import bentoml
from bentoml._internal.bento.build_config import BentoEnvSchema
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from toeboard_core.errors import ModelError
from toeboard_core.predictor import Predictor
from toeboard_serving.listing import LISTING_FILE, ListedModel, write_listing

_PACKAGES = ("toeboard_core", "toeboard_serving")
_LIBRARIES = (
    "bentoml",
    "charset-normalizer",
    "httptools",
    "numpy",
    "onnxruntime",
    "orjson",
    "pandas",
    "pyarrow",
    "pydantic",
    "python-calamine",
)
_IMAGE_PLATFORM = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"}
# Only the image gets these. A container is reached from outside its loopback, with a token.
_IMAGE_ENVIRONMENT = {"BENTOML_DO_NOT_TRACK": "True", "BENTOML_HOST": "0.0.0.0"}


@dataclass(frozen=True)
class Packaged:
    tag: str
    folder: Path
    models: list[str]
    file: Path | None


def build_bento(models: Sequence[ListedModel], export_to: Path | None = None) -> Packaged:
    """The Bento goes into BentoML's own store, where `bentoml serve TAG` finds it."""
    if len({model.name for model in models}) < len(models):
        raise ModelError("A Bento holds one version of each model; name each model once.")
    if export_to is not None and export_to.suffix != ".bento":
        raise ModelError(f"{export_to}: the name of an exported Bento must end in .bento.")
    names = [f"{model.name}/{model.version}" for model in models]
    with tempfile.TemporaryDirectory(prefix="toeboard-bento-") as staging:
        _stage(models, Path(staging))
        bento = bentoml.bentos.build(
            "toeboard_serving.packaged:service",
            description=f"Predictions by {', '.join(names)}. The service has a page at `/`.",
            envs=[BentoEnvSchema(name, value) for name, value in _IMAGE_ENVIRONMENT.items()],
            python={"packages": _pinned_requirements(), "lock_packages": False},
            build_ctx=staging,
        )
    if export_to is not None:
        export_to.parent.mkdir(parents=True, exist_ok=True)
        bento.export(str(export_to.resolve()))
    return Packaged(str(bento.tag), Path(bento.path), names, export_to)


def _stage(models: Sequence[ListedModel], staging: Path) -> None:
    for package in _PACKAGES:
        source = str(resources.files(package))
        shutil.copytree(source, staging / package, ignore=shutil.ignore_patterns("__pycache__"))
    staged = [replace(model, folder=Path(f"model-{n}")) for n, model in enumerate(models, 1)]
    for model, copy in zip(models, staged, strict=True):
        # Saved afresh, not copied: a damaged model stops here, and stray files stay behind.
        Predictor.open(model.folder).model.save(staging / copy.folder)
    write_listing(staging / LISTING_FILE, staged)


def _pinned_requirements() -> list[str]:
    """The libraries and all that they need, at the versions running here. Needs no network."""
    installed = {str(canonicalize_name(d.name)): d for d in metadata.distributions()}
    pins, wanted = {}, list[str](_LIBRARIES)
    while wanted:
        name = wanted.pop()
        if name in installed and name not in pins:
            pins[name] = f"{name}=={installed[name].version}"
            wanted += [
                canonicalize_name(needed.name)
                for needed in map(Requirement, installed[name].requires or ())
                if needed.marker is None or needed.marker.evaluate(_IMAGE_PLATFORM)
            ]
    del pins["bentoml"]  # It pins itself.
    uvloop = f"uvloop=={installed['uvloop'].version}" if "uvloop" in installed else "uvloop"
    return [*sorted(pins.values()), f"{uvloop}; sys_platform != 'win32'"]
