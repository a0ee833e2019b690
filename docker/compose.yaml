# One machine:  docker compose -f docker/compose.yaml up --build --wait
# The cluster:  CLUSTER_SECRET=… docker compose -f docker/compose.yaml up --build --wait api worker
x-node: &node
  build:
    context: ..
    dockerfile: docker/Dockerfile
  restart: unless-stopped
  read_only: true
  tmpfs: /tmp
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# Each is passed on if your shell sets it.
x-settings: &settings
  SCANFIT_TOKEN:
  SCANFIT_PUBLIC_URL:
  SCANFIT_CORS_ORIGIN:
  SCANFIT_MAX_UPLOAD_MB:
  SCANFIT_THREADS:
  SCANFIT_WORKERS:
  SCANFIT_MEMORY_MB:
  SCANFIT_WEBHOOK_HOSTS:
  SCANFIT_RETENTION:

# PostgreSQL and the nodes refuse to start without the secret.
x-s3-key: &s3-key
  AWS_ACCESS_KEY_ID: scanfit
  AWS_SECRET_ACCESS_KEY: ${CLUSTER_SECRET:-}

x-stores: &stores
  SCANFIT_DATABASE: postgres://scanfit@postgres/scanfit
  PGPASSWORD: ${CLUSTER_SECRET:-}
  SCANFIT_BLOBS: s3://scanfit
  AWS_ENDPOINT_URL: http://s3:8333
  SCANFIT_DRAIN_TIMEOUT: "600"

x-cluster-node: &cluster-node
  <<: *node
  profiles: [cluster]
  stop_grace_period: 610s
  depends_on:
    postgres: {condition: service_healthy}
    s3: {condition: service_healthy}

services:
  scanfit:
    <<: *node
    ports:
      # It speaks plain HTTP, so other machines should come through a proxy with TLS.
      - "127.0.0.1:${SCANFIT_PORT:-8080}:8080"
    environment: *settings
    volumes:
      - data:/data

  api:
    <<: *cluster-node
    ports:
      - "127.0.0.1:${CLUSTER_PORT:-8081}:8080"
    environment:
      <<: [*settings, *stores, *s3-key]
      SCANFIT_ROLE: api

  # Add more with --scale worker=N.
  worker:
    <<: *cluster-node
    environment:
      <<: [*settings, *stores, *s3-key]
      SCANFIT_ROLE: worker

  postgres:
    profiles: [cluster]
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: scanfit
      POSTGRES_PASSWORD: ${CLUSTER_SECRET:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, as the server that first sets the database up listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=scanfit]
      interval: 2s
      retries: 30

  s3:
    profiles: [cluster]
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 port asks for a key, so the others stay inside the container.
    command: server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.peers=none -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *s3-key
    volumes:
      - s3:/data
    healthcheck:
      # This also makes the bucket.
      test:
        - CMD-SHELL
        - printf 's3.bucket.create -name scanfit\ns3.bucket.list\n' | weed shell -master=127.0.0.1:9333 | grep -q 'scanfit.*size'
      interval: 10s
      retries: 12

volumes:
  data:
    name: scanfit-data
  postgres:
    name: scanfit-postgres
  s3:
    name: scanfit-s3
