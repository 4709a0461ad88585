"""Builds the Bento from a staging folder, so that nothing else of the user's can get in."""

import io
import shutil
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib import metadata, resources
from pathlib import Path

import bentoml
from bentoml._internal.bento import BentoStore
from bentoml._internal.bento.build_config import BentoEnvSchema
from bentoml._internal.configuration.containers import BentoMLContainer
from filelock import FileLock
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from toeboard_core.atomic import atomic_write
from toeboard_core.errors import ModelError
from toeboard_core.inference.predictor import Predictor
from toeboard_core.text import TOKENIZER_FILE
from toeboard_serving.listing import LISTING_FILE, ListedModel, write_listing

_PACKAGES = ("toeboard_core", "toeboard_serving")
_LIBRARIES = (
    "bentoml",
    "chardet",
    "httptools",
    "numpy",
    "onnxruntime",
    "orjson",
    "pandas",
    "pyarrow",
    "pydantic",
    "pyreadstat",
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
    description = f"Predictions by {', '.join(names)}. The service has a page at `/`."
    try:
        with _build_folder() as scratch:
            bento = _move_to_store(_build(models, description, scratch))
    except OSError as error:
        raise ModelError(
            f"Cannot build the Bento in {BentoMLContainer.bentoml_home.get()}: {_cause(error)}. "
            "Check the space and permissions there, or set BENTOML_HOME to another folder."
        ) from error
    if export_to is not None:
        _export(bento, export_to)
    return Packaged(str(bento.tag), Path(bento.path), names, export_to)


@contextmanager
def _build_folder() -> Iterator[Path]:
    """Always the same folder, under a lock, so that each build clears what a killed one left."""
    folder = Path(BentoMLContainer.tmp_bento_store_dir.get(), "toeboard").resolve()
    with FileLock(folder.with_suffix(".lock")):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _build(models: Sequence[ListedModel], description: str, scratch: Path) -> bentoml.Bento:
    """Writes only under `scratch`: BentoML leaves its own partial folders behind on a failure."""
    _stage(models, scratch / "source")
    has_encoder = any((model.folder / TOKENIZER_FILE).exists() for model in models)
    libraries = [*_LIBRARIES, *["tokenizers"] * has_encoder]
    with (
        BentoMLContainer.tmp_bento_store_dir.patch(str(scratch)),
        BentoMLContainer.bento_store.patch(BentoStore(scratch / "store")),
    ):
        return bentoml.bentos.build(
            "toeboard_serving.packaged:service",
            description=description,
            envs=[BentoEnvSchema(name, value) for name, value in _IMAGE_ENVIRONMENT.items()],
            python={"packages": _pinned_requirements(libraries), "lock_packages": False},
            build_ctx=str(scratch / "source"),
        )


def _move_to_store(bento: bentoml.Bento) -> bentoml.Bento:
    """BentoML's own way can leave half a folder or an empty `latest`; either breaks the store."""
    store = Path(BentoMLContainer.bento_store_dir.get())
    folder = store / bento.tag.path()
    folder.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(bento.path, folder)
    with atomic_write(store / bento.tag.latest_path()) as latest:
        latest.write_bytes(folder.name.encode())
    return bentoml.get(bento.tag)


def _export(bento: bentoml.Bento, path: Path) -> None:
    """The archive that `Bento.export` makes, which would overwrite `path` in place."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:xz") as archive:
        archive.add(bento.path, arcname=".")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as partial:
            partial.write_bytes(content.getvalue())
    except OSError as error:
        raise ModelError(
            f"Cannot write {path}: {_cause(error)}. Any earlier file of that name is unchanged. "
            "Check the space and permissions there, or choose another place."
        ) from error


def _cause(error: OSError) -> str:
    # `copytree` raises one error that lists the source, target and reason of every failed copy.
    if isinstance(error, shutil.Error) and isinstance(error.args[0], list):
        return str(error.args[0][0][2]).partition(": '")[0]
    return error.strerror or str(error)


def _stage(models: Sequence[ListedModel], staging: Path) -> None:
    for package in _PACKAGES:
        source = str(resources.files(package))
        shutil.copytree(source, staging / package, ignore=shutil.ignore_patterns("__pycache__"))
    staged = [replace(model, folder=Path(f"model-{n}")) for n, model in enumerate(models, 1)]
    for model, copy in zip(models, staged, strict=True):
        # Saved afresh, not copied: a damaged model stops here, and stray files stay behind.
        Predictor.open(model.folder).model.save(staging / copy.folder)
    write_listing(staging / LISTING_FILE, staged)


def _pinned_requirements(libraries: Sequence[str]) -> list[str]:
    """The libraries and all that they need, at the versions running here. Needs no network."""
    pins, wanted = {}, [*libraries, "uvloop"]
    while wanted:
        if (name := wanted.pop()) not in pins:
            with suppress(metadata.PackageNotFoundError):
                installed = metadata.metadata(name)
                pins[name] = f"{name}=={installed['Version']}"
                wanted += [
                    canonicalize_name(needed.name)
                    for needed in map(Requirement, installed.get_all("Requires-Dist", ()))
                    if needed.marker is None or needed.marker.evaluate(_IMAGE_PLATFORM)
                ]
    del pins["bentoml"]  # It pins itself.
    uvloop = pins.pop("uvloop", "uvloop")
    return [*sorted(pins.values()), f"{uvloop}; sys_platform != 'win32'"]
