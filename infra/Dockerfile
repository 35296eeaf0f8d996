# One image for the Prefect server, MLflow, the worker and the webhook receiver. Its context is the checkout.
FROM python:3.11-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git libgomp1 openssh-client \
    && rm -rf /var/lib/apt/lists/*

# First, or the next step would bring PyTorch's CUDA build of several gigabytes.
RUN pip install --no-cache-dir --index-url https://download.pytorch.org/whl/cpu "torch>=2.9,<2.14"
COPY . /source
RUN pip install --no-cache-dir "/source[train,cluster]" "mlflow[auth]" psycopg2-binary && rm -rf /source

RUN useradd --create-home steno && install --directory --owner steno /data
USER steno
WORKDIR /data
# Prefect and MLflow report usage unless they are told not to.
ENV STENO_HOME=/data/steno HF_HOME=/data/hub DO_NOT_TRACK=1 MLFLOW_DISABLE_TELEMETRY=true \
    PREFECT_SERVER_ANALYTICS_ENABLED=false PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false
CMD ["steno", "serve"]
