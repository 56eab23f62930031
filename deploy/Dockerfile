# Build from the repository's root: docker build -f deploy/Dockerfile -t quotalog .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/ ./cmd/quotalog ./deploy/demo
# quotalog runs as codex-lb's user, whoever that is, so anyone may write the state folder.
RUN install -d -m 1777 /tree/var/lib/quotalog

FROM scratch AS demo
COPY --from=build /out/demo /src/fixtures/incident.jsonl /
ENTRYPOINT ["/demo", "/incident.jsonl", "/archive/incident.jsonl"]

FROM scratch
COPY --from=build /tree/ /
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/quotalog /quotalog
# The data folder and the user of codex-lb's own image.
ENV CODEX_LB_DATA_DIR=/var/lib/codex-lb
USER 1000:1000
EXPOSE 9464
ENTRYPOINT ["/quotalog"]
