"""What a failure of the store means, and what to do about it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_CREDENTIALS = (
    "Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN, "
    "to a login that it knows"
)
_PERMISSIONS = (
    "Ask its administrator for READ on the experiment and the registered model to use a model, "
    "and EDIT on both to train or promote"
)
_ALLOWED_HOSTS = "Use a name that its --allowed-hosts lists, or have this one added"
_LOCAL = "Check that the disk has room and that the folder can be written to"
_REMOTE = "Check the server and MLFLOW_TRACKING_URI, or unset it to work on this machine"


def explain(error: BaseException, store: str, is_embedded: bool) -> str:
    chain = [error]
    while cause := chain[-1].__cause__ or chain[-1].__context__:
        chain.append(cause)
    statuses = set(map(_http_status, chain))
    if 401 in statuses:
        problem, remedy = "did not accept your login (401)", _CREDENTIALS
    elif 403 in statuses and "Invalid Host header" in str(error):
        problem, remedy = "does not answer to that host name (403)", _ALLOWED_HOSTS
    elif 403 in statuses:
        problem, remedy = "denied your account permission (403)", _PERMISSIONS
    else:
        detail = without_passwords(str(chain[-1])).partition("\n")[0][:200]
        problem, remedy = f"cannot be used ({detail})", _LOCAL if is_embedded else _REMOTE
    return f"The MLflow store at {store} {problem}. {remedy}, then run the same command again."


def _http_status(error: BaseException) -> int | None:
    # A failed transfer of files keeps its status only in its text.
    if found := re.search(r"\b(40[13]) Client Error", str(error)):
        return int(found[1])
    status = getattr(error, "get_http_status_code", None)
    return int(status()) if status else None


def without_passwords(text: str) -> str:
    return re.sub(r"://\S*@", "://", text)


@contextmanager
def ignoring_races() -> Iterator[None]:
    """Around a step that fails if another process has just created or removed the same name."""
    from mlflow.exceptions import MlflowException

    try:
        yield
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "RESOURCE_DOES_NOT_EXIST"):
            raise
