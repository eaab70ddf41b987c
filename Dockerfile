# BASE_IMAGE needs only a shell and coreutils. Choose one that has what your solvers need.
ARG GO_IMAGE=golang:1.26
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/ ./cmd/solverfarm ./scripts/docker/farm-nats

FROM ${BASE_IMAGE}
# A new volume takes the owner and mode of the folder that it covers.
RUN install -d -o 10001 -g 10001 -m 0700 /farm /nats /nats-login
COPY --from=build /out/ /src/scripts/docker/measure-sweep /usr/local/bin/
USER 10001:10001
ENV SOLVERFARM_DIR=/farm
WORKDIR /farm
ENTRYPOINT ["solverfarm"]
