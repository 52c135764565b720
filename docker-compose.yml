# cp .env.example .env, edit it, then:  docker compose up --scale worker=4
x-scenthound: &scenthound
  build:
    context: .
    args:
      EXTRAS: ${EXTRAS:-}
  init: true
  environment: &environment
    SCENTHOUND_REDIS_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}@redis:6379/0
    # For a judge that CONFIG names.
    SCENTHOUND_JUDGE_KEY: ${SCENTHOUND_JUDGE_KEY:-}
    # For DELIVER. The crawl remembers that, so workers deliver too.
    SCENTHOUND_WEBHOOK_SECRET: ${SCENTHOUND_WEBHOOK_SECRET:-}
    AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
    AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-}
    AWS_ENDPOINT_URL: ${AWS_ENDPOINT_URL:-}
    AWS_DEFAULT_REGION: ${AWS_DEFAULT_REGION:-us-east-1}
  volumes:
    - crawl:/data
    - ./inputs:/inputs:ro
  depends_on:
    redis:
      condition: service_healthy
  # A worker waits 5 s for responses under way, then writes and settles what it has.
  stop_grace_period: 30s

services:
  redis:
    image: redis:7-alpine
    command:
      - redis-server
      - --dir
      - /data
      - --appendonly
      - "yes"
      - --maxmemory
      - ${REDIS_MEMORY:-2gb}
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      timeout: 3s
      retries: 12
    restart: unless-stopped

  worker:
    <<: *scenthound
    command:
      - crawl
      - --out=/data/${NAME:-crawl}
      - --name=${NAME:-crawl}
      - --seeds=${SEEDS:?set SEEDS in .env}
      - --topic=${TOPIC:-}
      - --max-pages=${MAX_PAGES:-1000}
      - --delay=${DELAY:-1}
      - --contact=${CONTACT:-}
      - --config=${CONFIG:-}
    healthcheck:
      test: [CMD, scenthound, status, "--name=${NAME:-crawl}", --health]
      interval: 30s
      timeout: 20s
      start_period: 60s
    # A worker exits 0 when the crawl is finished, and must then stay down.
    restart: on-failure:10

  nightly:
    <<: *scenthound
    profiles: [nightly]
    command:
      - schedule
      - --cron=${NIGHTLY_CRON:-0 3 * * *}
      - --timezone=${NIGHTLY_TIMEZONE:-UTC}
      - --
      - --out=/data/${NAME:-crawl}
      - --name=${NAME:-crawl}
      - --seeds=${SEEDS}
      - --topic=${TOPIC:-}
      - --max-pages=${NIGHTLY_PAGES:-1000}
      - --deliver=${DELIVER:-}
      - --deliver-format=${DELIVER_FORMAT:-jsonl}
      - --delay=${DELAY:-1}
      - --contact=${CONTACT:-}
      - --config=${CONFIG:-}
    restart: unless-stopped

  interface:
    <<: *scenthound
    command: [serve, "/data/${NAME:-crawl}", --wait, --host=0.0.0.0, --port=8080]
    environment:
      <<: *environment
      SCENTHOUND_TOKEN: ${SCENTHOUND_TOKEN:?set SCENTHOUND_TOKEN in .env}
    ports:
      - 127.0.0.1:${INTERFACE_PORT:-8080}:8080
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz')"]
      interval: 30s
      timeout: 10s
    restart: unless-stopped

volumes:
  crawl:
  redis:
