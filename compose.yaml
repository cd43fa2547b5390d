# Three nodes with a PostgreSQL and a Redis of their own, for a first try on one machine. docs/images.md has the commands.
# No secret has a default. Compose reads them from the file .env beside this one.
name: holdfast

x-settings: &settings
  HOLDFAST_ADMIN_TOKEN: ${HOLDFAST_ADMIN_TOKEN:?docs/images.md shows how to write it into .env}
  HOLDFAST_CLUSTER_SECRET: ${HOLDFAST_CLUSTER_SECRET:?docs/images.md shows how to write it into .env}
  HOLDFAST_DATABASE_URL: postgresql://holdfast:${POSTGRESQL_PASSWORD:?docs/images.md shows how to write it into .env}@postgresql:5432/holdfast?sslmode=disable
  HOLDFAST_REDIS_URL: redis://:${REDIS_PASSWORD:?docs/images.md shows how to write it into .env}@redis:6379

x-node: &node
  build:
    context: .
    dockerfile: Containerfile.jvm
  depends_on:
    postgresql:
      condition: service_healthy
    redis:
      condition: service_healthy
  restart: unless-stopped
  # Longer than HOLDFAST_STOP_DELAY and HOLDFAST_STOP_TIMEOUT together.
  stop_grace_period: 90s
  # The heap is sized by this limit.
  mem_limit: 1g
  read_only: true
  tmpfs:
    - /tmp:size=64m
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  healthcheck:
    # Not every base image has curl, and bash can open a connection by itself.
    test:
      - CMD
      - bash
      - -c
      - >-
        exec 3<>/dev/tcp/127.0.0.1/$${QUARKUS_MANAGEMENT_PORT:-9000} &&
        printf 'GET /q/health/ready HTTP/1.0\r\nHost: localhost\r\n\r\n' >&3 &&
        read -r _ status _ <&3 && [ "$$status" = 200 ]
    interval: 5s
    timeout: 4s
    start_period: 3m

services:
  a:
    <<: *node
    environment:
      <<: *settings
      HOLDFAST_NODE_NAME: a
      HOLDFAST_NODE_URL: http://a:8080
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["node-a:/var/lib/holdfast"]

  b:
    <<: *node
    environment:
      <<: *settings
      HOLDFAST_NODE_NAME: b
      HOLDFAST_NODE_URL: http://b:8080
    ports: ["127.0.0.1:8081:8080"]
    volumes: ["node-b:/var/lib/holdfast"]

  c:
    <<: *node
    environment:
      <<: *settings
      HOLDFAST_NODE_NAME: c
      HOLDFAST_NODE_URL: http://c:8080
    ports: ["127.0.0.1:8082:8080"]
    volumes: ["node-c:/var/lib/holdfast"]

  # It keeps PostgreSQL's durable defaults, whose 100 connections are enough for three nodes. It has no standby and no backup.
  postgresql:
    image: postgres:17
    environment:
      POSTGRES_USER: holdfast
      POSTGRES_PASSWORD: ${POSTGRESQL_PASSWORD:?docs/images.md shows how to write it into .env}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --data-checksums
    restart: unless-stopped
    volumes: ["postgresql:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that sets up a new database listens only on a Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=holdfast]
      interval: 2s
      start_period: 2m

  # It holds only leases of a few seconds, so it saves nothing.
  redis:
    image: redis:7.2
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?docs/images.md shows how to write it into .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?docs/images.md shows how to write it into .env}
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      start_period: 1m

# Compose would read a name of one letter as a Windows drive.
volumes:
  node-a:
  node-b:
  node-c:
  postgresql:
