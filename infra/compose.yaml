# The team set-up; docs/operations.md has the steps. Ports are published on loopback, and each asks for credentials.
name: stenocode

x-steno: &steno
  build: {context: .., dockerfile: infra/Dockerfile}
  restart: unless-stopped
  init: true
  logging: &logging {driver: local}  # It keeps 100 MB for each container, where the default keeps all.

x-client: &client
  PREFECT_API_URL: http://prefect:4200/api
  PREFECT_API_AUTH_STRING: steno:${PREFECT_PASSWORD:?}
  STENO_CONFIG: /config/steno.toml
  GITHUB_API_URL: ${GITHUB_API_URL:-}

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    logging: *logging
    environment:
      POSTGRES_USER: steno
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username steno
      interval: 5s
      retries: 30

  prefect:
    <<: *steno
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://steno:${POSTGRES_PASSWORD:?}@postgres:5432/prefect
      PREFECT_SERVER_API_AUTH_STRING: steno:${PREFECT_PASSWORD:?}
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://localhost:4200
      PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED: events,flow_runs
      PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD: P30D
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /data/ui
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 5s
      retries: 60

  mlflow:
    <<: *steno
    command: >-
      mlflow server --host 0.0.0.0 --port 5000 --workers 1 --app-name basic-auth --artifacts-destination /data/artifacts
      --allowed-hosts mlflow:5000,localhost:5000,127.0.0.1:5000,${MLFLOW_HOST:-localhost}
      --cors-allowed-origins https://${MLFLOW_HOST:-localhost},${MLFLOW_UI_URL:-http://localhost:5000}
    environment:
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://steno:${POSTGRES_PASSWORD:?}@postgres:5432/mlflow
      MLFLOW_AUTH_CONFIG_PATH: /config/mlflow-auth.ini
      MLFLOW_AUTH_ADMIN_PASSWORD: ${MLFLOW_PASSWORD:?}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${MLFLOW_SECRET_KEY:?}
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    volumes:
      - mlflow:/data
      - ./mlflow-auth.ini:/config/mlflow-auth.ini:ro
    ports: ["127.0.0.1:5000:5000"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health')"]
      interval: 5s
      retries: 60

  worker:
    <<: *steno
    command: >-
      sh -c "prefect work-pool create steno --type process --overwrite
      && prefect --no-prompt deploy --all --prefect-file /config/prefect.yaml
      && exec prefect worker start --pool steno --limit 3"
    environment:
      <<: *client
      PREFECT_WORKER_QUERY_SECONDS: "2"
      MLFLOW_TRACKING_URI: http://mlflow:5000
      MLFLOW_TRACKING_USERNAME: admin
      MLFLOW_TRACKING_PASSWORD: ${MLFLOW_PASSWORD:?}
      STENO_MLFLOW_UI_URL: ${MLFLOW_UI_URL:-http://localhost:5000}
      GITHUB_TOKEN: ${GITHUB_TOKEN:-}
    volumes:
      - worker:/data
      - ./steno.toml:/config/steno.toml:ro
      - ./prefect.yaml:/config/prefect.yaml:ro
    depends_on:
      prefect: {condition: service_healthy}
      mlflow: {condition: service_healthy}

  webhook:
    <<: *steno
    command: steno serve --webhook-only --webhook-host 0.0.0.0
    environment:
      <<: *client
      STENO_WEBHOOK_SECRET: ${STENO_WEBHOOK_SECRET:?}
    volumes:
      - ./steno.toml:/config/steno.toml:ro
    ports: ["127.0.0.1:4210:4210"]
    depends_on:
      worker: {condition: service_started}

volumes:
  postgres:
  mlflow:
  worker:
