"""The MLflow model: a stored model, a copy of core to run it, and a signature."""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

import toeboard_core
from toeboard_core.codebook.headers import other_repeat
from toeboard_core.codebook.variable import Level
from toeboard_core.inference.predictor import Predictor
from toeboard_core.inference.stored_model import StoredModel
from toeboard_core.text import TOKENIZER_FILE
from toeboard_registry import pyfunc_loader
from toeboard_registry.mlflow_internals import without_requirements_check
from toeboard_registry.versions import PYFUNC_FOLDER, STORED_FOLDER

_LOADER = "toeboard_pyfunc"
_REQUIREMENTS = ("mlflow", "numpy", "onnxruntime", "pandas", "pydantic")


def save_pyfunc(model: StoredModel, folder: Path, run_id: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, without_requirements_check():
        stored = Path(scratch, Path(STORED_FOLDER).name)
        model.save(stored)
        loader = shutil.copy(pyfunc_loader.__file__, Path(scratch, f"{_LOADER}.py"))
        predictor = Predictor.open(stored)
        example = pd.DataFrame([_made_up_row(predictor)])
        libraries = [*_REQUIREMENTS, *["tokenizers"] * (TOKENIZER_FILE in model.files)]
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=_LOADER,
            data_path=str(stored),
            code_paths=[str(loader), *toeboard_core.__path__],
            mlflow_model=Model(artifact_path=PYFUNC_FOLDER, run_id=run_id),
            signature=ModelSignature(_inputs(predictor), _outputs(predictor.predict(example))),
            input_example=example,
            # A local version such as "+cpu" names a build that other machines cannot install.
            pip_requirements=[f"{n}=={version(n).partition('+')[0]}" for n in libraries],
        )


def _made_up_row(predictor: Predictor) -> dict[str, Level | None]:
    """From the codebook: MLflow stores an example as it is, so it must not be a real row."""
    columns = {name: predictor.model.codebook.columns[name] for name in predictor.parser.columns}
    row = {name: (column.levels or column.range or [None])[0] for name, column in columns.items()}
    return row | dict.fromkeys(predictor.model.manifest.text_columns, "A made-up description.")


def _inputs(predictor: Predictor) -> Schema:
    """An answer may be a code, a label or missing, so its type is for the codebook to check.

    MLflow drops any column that is not listed, so a column's other headers are listed too. None
    is required, as MLflow's complaint would quote respondents' rows; the predictor makes its own.
    """
    codebook, headers = predictor.model.codebook, []
    for name in predictor.parser.columns:
        column = codebook.columns[name]
        headers += [name, *column.headers, column.wording or name, other_repeat(name, codebook)]
    return Schema([ColSpec(AnyType(), header, required=False) for header in dict.fromkeys(headers)])


def _outputs(predicted: pd.DataFrame) -> Schema:
    kinds = predicted.dtypes.items()
    return Schema([ColSpec("double" if k == "float64" else AnyType(), name) for name, k in kinds])
