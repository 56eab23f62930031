# golangci-lint's shared cache would repeat what it found in other checkouts, even deleted ones.
export GOLANGCI_LINT_CACHE := justfile_directory() / ".cache" / "lint"

# Everything that must pass before a change lands.
check: fmt-check lint build test-short probe-ci

fmt:
    golangci-lint fmt

fmt-check:
    golangci-lint fmt --diff

lint:
    golangci-lint run

# The compiler and go vet are the type check.
build:
    go build ./...
    go vet ./...
    go mod tidy -diff

# All tests. Those that need a real Loki, Prometheus or Postgres skip where there is none.
test:
    go test ./...

test-short:
    go test -short ./...

race:
    go test -race -short -timeout 30m ./...

# Fail if the fixtures hold anything that quotalog does not understand.
probe-ci:
    go run ./cmd/quotalog probe $(find fixtures -name '*.jsonl' -o -name '*.jsonl.gz' -o -name '*.log')

# Generate the dashboards, the alert rules and docs/reference.md.
dashboards:
    go run ./dashboards/generate

# Draw the dashboards in Chromium on recorded answers, check what they say, and leave the pictures in dashboards/render/pictures.
screenshots: render-packages
    cd dashboards/render && npm test

# Do so on a real Loki and Prometheus, and renew the recorded answers and the README's picture.
screenshots-record: render-packages
    go test ./dashboards/check -count 1 -v -timeout 30m -run RecordScreens -record
    cp dashboards/render/pictures/readme.png docs/dashboard.png

[private]
render-packages:
    cd dashboards/render && { [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci; }

# Time each command against inflating alone, on a folder of archives or a synthetic 300 MB.
bench folder="":
    go test ./internal/testkit/bench -run '^$' -bench 'Commands|Chain' -benchtime 7x -timeout 1h -archive '{{ if folder == "" { "" } else { join(invocation_directory(), folder) } }}'
    go test ./internal/testkit/bench -run '^$' -bench Store -benchtime 5x -timeout 1h
    go test ./internal/testkit/bench -run '^$' -bench 'StartUp|PassThrough'

# Run each fuzzer in turn.
fuzz time="1m":
    grep -rHo '^func Fuzz[A-Za-z]*' --include '*_test.go' . | while IFS=': ' read -r file _ name; do \
        go test "$(dirname "$file")" -run '^$' -fuzz "^$name\$" -fuzztime {{ time }} -fuzzminimizetime 2s || exit; done

# Build the release archives in dist/, without publishing them.
release:
    goreleaser release --snapshot --clean
