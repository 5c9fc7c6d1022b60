# A cluster on one machine. docs/cluster.md says how to start it and how to spread it out.
name: siteportal

x-portal: &portal
  image: siteportal:cpu
  pull_policy: never
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["work:/data"]
  env_file: [{ path: portal.env, required: false }]
  environment:
    DATABASE_URL: postgres://siteportal:${POSTGRES_PASSWORD:?set it in docker/.env}@postgres:5432/siteportal
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in docker/.env}@redis:6379/0
    SITEPORTAL_S3_URL: http://siteportal:${S3_PASSWORD:?set it in docker/.env}@store:8333/siteportal
    SITEPORTAL_SECRET_KEY: ${SITEPORTAL_SECRET_KEY:?set it in docker/.env}
    SITEPORTAL_PUBLIC_URL: https://${SITEPORTAL_HOST:?set it in docker/.env}
    SITEPORTAL_PROXIES: "1"
    # Or a tenant's webhook could reach the services beside it.
    SITEPORTAL_ALLOW_PRIVATE_NETWORKS: "false"
  depends_on:
    setup: { condition: service_completed_successfully }
  healthcheck:
    test: [CMD, siteportal, alive]
    interval: 30s
    timeout: 20s
    start_period: 60s

services:
  setup:
    <<: *portal
    build: { context: .., dockerfile: docker/Dockerfile, target: cpu }
    command: [setup]
    restart: "no"
    volumes: ["work:/data", "backups:/backups"]
    healthcheck: { disable: true }
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
      store: { condition: service_healthy }
  web:
    <<: *portal
    command: [serve, web, --bind, 0.0.0.0, --port, "8000"]
    deploy: { replicas: 2 }
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:8000/healthz"]
      interval: 10s
      start_period: 60s
  live:
    <<: *portal
    command: [serve, worker, --queue, live]
  analysis:
    <<: *portal
    command: [serve, worker, --queue, analysis]
    deploy: { replicas: 2 }
  training:
    <<: *portal
    command: [serve, worker, --queue, training]
  watcher:
    <<: *portal
    command: [serve, watcher]
    deploy: { replicas: 2 }
  courier:
    <<: *portal
    command: [serve, courier]

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      SITEPORTAL_HOST: ${SITEPORTAL_HOST}
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    depends_on:
      web: { condition: service_healthy }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 30s
  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 512mb
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: siteportal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, siteportal]
      interval: 5s
      retries: 20
  redis: # It holds nothing that must last.
    image: valkey/valkey:9
    restart: unless-stopped
    command: [valkey-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, "valkey-cli ping | grep PONG"]
      interval: 5s
  store:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Its master, volumes and filer, which ask for no key, listen only inside the container.
    command: [server, -dir=/data, -ip=127.0.0.1, -ip.bind=127.0.0.1, -volume.max=0, -master.telemetry=false, -s3, -s3.port.iceberg=0, -s3.ip.bind=0.0.0.0]
    environment:
      AWS_ACCESS_KEY_ID: siteportal
      AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD}
    volumes: ["files:/data"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8333/status"]
      interval: 5s
      retries: 20

volumes:
  backups:
  certificates:
  database:
  files:
  work:
