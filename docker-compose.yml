# `docker compose up` measures examples/quickstart.toml and leaves examples/quickstart.bundle.
# docs/docker.md lists the variables. Every secret is made at the first start, inside a volume.

x-service: &service
  image: ${SOLVERFARM_IMAGE:-solverfarm:local}
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-coordinator-answers: &coordinator-answers [CMD, solverfarm, status, --access, /farm/access.json]

services:
  nats:
    <<: *service
    # All services use this image, and start after this one.
    build:
      context: .
      args:
        GO_IMAGE: ${GO_IMAGE:-golang:1.26}
        BASE_IMAGE: ${BASE_IMAGE:-debian:bookworm-slim}
    entrypoint: [farm-nats, serve, /nats, /nats-login, "nats:4222"]
    networks: [farm]
    volumes:
      - nats:/nats
      - nats-login:/nats-login
    healthcheck:
      test: [CMD, farm-nats, check, /nats-login]
      interval: 5s
      start_period: 1m

  coordinator:
    <<: *service
    # The password goes through the environment, since anybody on the host can read a command line.
    entrypoint:
      - sh
      - -ec
      - |
        SOLVERFARM_NATS=$$(cat /nats-login/url)
        export SOLVERFARM_NATS
        exec solverfarm coordinator --nats-ca /nats-login/certificate.pem --dashboard 0.0.0.0:8750
    hostname: localhost # For the dashboard's link, which is opened on the host.
    networks: [farm, default]
    ports: ["127.0.0.1:${DASHBOARD_PORT:-8750}:8750"]
    volumes:
      - farm:/farm
      - nats-login:/nats-login:ro
    depends_on:
      nats: { condition: service_healthy }
    healthcheck:
      test: *coordinator-answers
      interval: 5s
      start_period: 1m

  # Workers keep off each other's cores by claiming them in their network namespace.
  # This container holds one for all of them; without it, each would pin itself to the first core.
  cores:
    <<: *service
    entrypoint: [sleep, infinity]
    hostname: docker
    networks: [farm]
    depends_on: [nats]

  worker:
    <<: *service
    command: [worker, --slots, "${WORKER_SLOTS:-1}"]
    network_mode: service:cores
    mem_limit: ${WORKER_MEMORY:-2g}
    stop_grace_period: 30s
    volumes:
      - farm:/farm:ro
      - ${SWEEP_DIR:-./examples}:/sweeps:ro
      - scratch:/tmp
    depends_on:
      cores: { condition: service_started }
      coordinator: { condition: service_healthy }
    healthcheck:
      test: *coordinator-answers
      interval: 30s

  sweep:
    <<: *service
    entrypoint: [measure-sweep]
    command: ["${SWEEP:-quickstart.toml}"]
    restart: "no"
    # It writes into a folder of the host, and gives the bundle to that folder's owner.
    user: "0:0"
    cap_add: [CHOWN, DAC_OVERRIDE]
    working_dir: /sweeps
    networks: [farm]
    volumes:
      - farm:/farm:ro
      - ${SWEEP_DIR:-./examples}:/sweeps
      - scratch:/tmp
    depends_on:
      coordinator: { condition: service_healthy }

networks:
  farm: { internal: true }

volumes:
  farm:
  nats:
  nats-login:
  scratch:
