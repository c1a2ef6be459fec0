# Needs POSTGRES_PASSWORD in .env. For an NVIDIA GPU, add docker-compose.gpu.yml. See docs/deployment.md.
name: labbench

services:
  labbench:
    build: .
    restart: unless-stopped
    init: true
    stop_grace_period: 30s # the daemon takes up to 20
    depends_on:
      postgres:
        condition: service_healthy
    env_file: # LABBENCH_* settings, TZ, HF_TOKEN and endpoints' keys
      - path: .env
        required: false
    environment:
      # The password stays out of the URL, so it needs no escaping.
      LABBENCH_DATABASE_URL: postgresql://labbench@postgres/labbench
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
      LABBENCH_LOCK_DIR: /locks
    ports:
      - 127.0.0.1:${LABBENCH_PORT:-8080}:8080
    volumes:
      - state:/var/lib/labbench
      - cache:/var/cache/labbench
      - ${LABBENCH_MODELS:-./models}:/models:ro
      # The host's device locks, so that labbench inside and outside the container take turns.
      - ${LABBENCH_LOCK_DIR:-/tmp}:/locks
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges=true
      # bubblewrap needs these two. Remove them if no family of yours executes code.
      - seccomp=unconfined
      - apparmor=unconfined
    logging: &logging
      driver: local # rotates, unlike the default

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: labbench
      POSTGRES_DB: labbench
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the temporary server that creates the database already answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=labbench]
      interval: 5s
      start_period: 60s
    logging: *logging

volumes:
  state:
  cache:
  database:
