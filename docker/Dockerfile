# One image for the MLflow server, the training job and the service. Build from the repository root.
FROM python:3.11-slim-bookworm AS build

RUN pip install --no-cache-dir uv==0.14.0 && python -m venv --without-pip /opt/toeboard
ENV VIRTUAL_ENV=/opt/toeboard UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source

# The libraries get a layer of their own, which a change to the source leaves cached.
COPY pyproject.toml pins.txt ./
RUN uv pip install --constraint pins.txt --requirement pyproject.toml --extra postgres
COPY . .
RUN uv pip install --no-deps .


FROM python:3.11-slim-bookworm

RUN useradd --uid 10001 --create-home toeboard && install --directory --owner toeboard /state
COPY --from=build /opt/toeboard /opt/toeboard

# `mlflow server` and `bentoml` do not import toeboard, which is what turns telemetry off elsewhere.
ENV PATH=/opt/toeboard/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    TOEBOARD_HOME=/state \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI="" \
    BENTOML_DO_NOT_TRACK=True

USER 10001
WORKDIR /state
EXPOSE 3000
# Refuses to start without TOEBOARD_TOKEN.
CMD ["toeboard", "serve", "--host", "0.0.0.0", "--port", "3000"]
