# No compiler and no CUDA base: labbench installs llama-server into its cache on first use, and the NVIDIA Container
# Toolkit brings the driver.
FROM python:3.13-slim-trixie AS base

FROM base AS build
WORKDIR /src
COPY . .
RUN python3 -m venv /opt/labbench \
    && /opt/labbench/bin/pip install --no-cache-dir --constraint requirements.lock . \
    && cp service.py /opt/labbench/

FROM base
# bubblewrap and Node judge model-written code; ssh-keygen signs publications.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap git nodejs openssh-client \
    && rm -rf /var/lib/apt/lists/*
# A new volume takes the owner and mode of the folder that it covers.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/labbench --no-create-home labbench \
    && install -d -o labbench -g labbench -m 700 /var/lib/labbench /var/cache/labbench \
    && install -d /models
COPY --from=build /opt/labbench /opt/labbench

ENV PATH=/opt/labbench/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    LABBENCH_HOME=/var/lib/labbench \
    LABBENCH_CACHE=/var/cache/labbench \
    LABBENCH_MODEL_DIRS=/models \
    HF_HOME=/var/cache/labbench/huggingface
USER 10001:10001
WORKDIR /var/lib/labbench
VOLUME ["/var/lib/labbench", "/var/cache/labbench"]
EXPOSE 8080

# http.client, because urllib would send the check through a proxy that is set for downloads.
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-I", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080, timeout=8); c.request('GET', '/healthz'); r = c.getresponse(); print(r.read().decode()); raise SystemExit(r.status != 200)"]
CMD ["python", "/opt/labbench/service.py", "--host", "0.0.0.0"]
