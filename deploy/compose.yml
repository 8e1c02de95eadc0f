# Two replicas on one PostgreSQL, and a Prometheus that scrapes both. See docs/operations.md.
name: telltale

x-replica: &replica
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    TELLTALE_DATABASE_URL: postgres://telltale@postgres/telltale
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a secret}
    TELLTALE_ADMIN_TOKEN: ${TELLTALE_ADMIN_TOKEN:?set it to a secret}
    TELLTALE_READ_TOKEN: ${TELLTALE_READ_TOKEN:?set it to a secret}
    TELLTALE_INGEST_TOKEN: ${TELLTALE_INGEST_TOKEN:?set it to a secret}
  volumes:
    - ./telltale.yaml:/data/telltale.yaml:ro
  depends_on:
    postgres:
      condition: service_healthy
  # Collects what supervised programs leave behind.
  init: true
  # Requests in flight get 8 seconds, and then supervised runs 5.
  stop_grace_period: 20s
  restart: unless-stopped

services:
  replica-1:
    <<: *replica
    ports: ["127.0.0.1:4318:4318", "127.0.0.1:4317:4317"]

  replica-2:
    <<: *replica
    ports: ["127.0.0.1:4319:4318", "127.0.0.1:4320:4317"]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: telltale
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a secret}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while the image sets itself up, a passing server answers on the socket alone.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=telltale"]
      interval: 2s
      retries: 30
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v2.53.0
    volumes:
      - ./prometheus/prometheus.compose.yml:/etc/prometheus/prometheus.yml:ro
      - ./prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    secrets: [telltale-read-token]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

secrets:
  telltale-read-token:
    environment: TELLTALE_READ_TOKEN

volumes:
  postgres:
  prometheus:
