# Loopgate with a worker, on Postgres and Redis: `docker compose up --build`. Chat settings come from .env.
name: loopgate

x-loopgate: &loopgate
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  env_file:
    - path: .env
      required: false
  environment:
    HOST: 0.0.0.0
    PORT: 7420
    LOOPGATE_DATA_DIR: /data
    LOOPGATE_PUBLIC_URL: ${LOOPGATE_PUBLIC_URL:-http://127.0.0.1:${PORT:-7420}}
    DATABASE_URL: postgres://loopgate:${POSTGRES_PASSWORD:-loopgate}@postgres:5432/loopgate
    REDIS_URL: redis://redis:6379
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  service:
    <<: *loopgate
    command: [serve, --no-worker]
    ports:
      # This machine only. Put a proxy that speaks TLS in front of it to let others in.
      - 127.0.0.1:${PORT:-7420}:7420
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:7420/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *loopgate
    command: [worker]

  # Neither server publishes a port: only the containers above reach them.
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: loopgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-loopgate}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=loopgate]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # Nothing in Redis needs to outlive it.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  data:
  postgres:
