# PostgreSQL, the MLflow server, a training job and the service. See docs/deployment.md.
name: toeboard

x-toeboard: &toeboard
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:17-bookworm
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_DB: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a secret of your own in docker/.env}
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      # Over TCP: the temporary server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, mlflow]
      interval: 5s
      retries: 12
    restart: unless-stopped

  mlflow:
    <<: *toeboard
    # The upgrade does nothing unless the image's MLflow has a newer schema than the database.
    command:
      - sh
      - -c
      - >-
        mlflow db upgrade postgresql+psycopg2://mlflow@postgres:5432/mlflow &&
        exec mlflow server --host 0.0.0.0 --port 5000 --workers 1
        --backend-store-uri postgresql+psycopg2://mlflow@postgres:5432/mlflow
        --artifacts-destination /state/artifacts
        --allowed-hosts 'mlflow:5000,localhost:*,127.0.0.1:*'
    environment:
      # Not in the URI, where it would need escaping and show in the list of processes.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a secret of your own in docker/.env}
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
      MLFLOW_ENABLE_AI_GATEWAY: "false"
    volumes: ["artifacts:/state"]
    networks: [default, database]
    ports: ["127.0.0.1:${MLFLOW_UI_PORT:-5000}:5000"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:5000/health')"]
      interval: 10s
      start_period: 90s
    restart: unless-stopped

  train:
    <<: *toeboard
    # Without arguments it trains the simulated demo.
    command: toeboard train ${TRAIN_ARGUMENTS:-}
    environment:
      MLFLOW_TRACKING_URI: http://mlflow:5000
    working_dir: /data
    volumes: ["training:/state", "${DATA_FOLDER:-./data}:/data:ro"]
    depends_on:
      mlflow: {condition: service_healthy}

  service:
    <<: *toeboard
    command: toeboard serve --host 0.0.0.0 --port 3000
    environment:
      MLFLOW_TRACKING_URI: http://mlflow:5000
      TOEBOARD_TOKEN: ${TOEBOARD_TOKEN:?set it to a secret of 16 characters or more in docker/.env}
    volumes: ["models:/state"]
    ports: ["127.0.0.1:${SERVICE_PORT:-3000}:3000"]
    depends_on:
      mlflow: {condition: service_healthy}
      train: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:3000/readyz')"]
      interval: 10s
      start_period: 30s
    restart: unless-stopped

networks:
  database:
    internal: true

volumes:
  database:
  artifacts:
  training:
  models:
