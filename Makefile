export CGO_ENABLED := 0
# The linter caches findings with their paths, so checkouts that share a cache get each other's.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

GOLANGCI_VERSION := 2.12.2
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)/bin/golangci-lint
CONTAINERD := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/berth/containerd
HTMX := node_modules/htmx.org
DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
PACKAGES ?= ./...
SEED ?= 1
FAULTS ?= 1000
FUZZTIME ?= 20s

.PHONY: run build generate test test-full test-race test-tools soak fuzz lint dist fixture bench screenshots third-party

# Flags for the server go in ARGS, as in: make run ARGS="--listen 127.0.0.1:9000"
run: build
	bin/berth serve $(ARGS)

build:
	go build -o bin/berth ./cmd/berth

generate:
	go tool templ generate

test: test-tools
	go test -count=1 -timeout 20m ./...

# Adds the tests that need root, such as those with real Pods, or that start OpenClaw many times.
test-full: test-tools $(CONTAINERD)
	scripts/need iproute2 ip /usr/sbin/ip
	go test -count=1 -timeout 40m -tags full ./...

# The race detector needs cgo, and so a C compiler. For some packages only: make test-race PACKAGES=./soak
test-race: test-tools
	CGO_ENABLED=1 go test -count=1 -timeout 60m -race $(PACKAGES)

# For another run: make soak SEED=7 FAULTS=200
soak:
	go test -count=1 -timeout 0 -v ./soak -run TestFaultsBreakNoPromise -seed $(SEED) -faults $(FAULTS)

# Go fuzzes one target at a time. For longer: make fuzz FUZZTIME=5m
fuzz:
	grep -rHo --include=fuzz_test.go '^func Fuzz[[:alnum:]]*' internal | while IFS=': ' read -r file _ target; do \
		go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) || exit; \
	done

test-tools: build node_modules
	scripts/need chromium chromium chromium-browser google-chrome
	scripts/need nginx nginx /usr/sbin/nginx
	bin/berth runtime install

lint: $(GOLANGCI) node_modules
	go tool templ generate -check
	go tool templ fmt -fail templates
	go mod tidy -diff
	go vet -tags full ./...
	$(GOLANGCI) run --build-tags full
	npx eslint .
	npx tsc
	cmp $(HTMX)/dist/htmx.min.js static/third_party/htmx.min.js
	cmp $(HTMX)/dist/ext/hx-sse.min.js static/third_party/hx-sse.min.js

# For some platforms only: make dist PLATFORMS=linux/amd64
dist:
	scripts/dist $(DIST) $(PLATFORMS)

# Stores today's data format, for every later version to open. See docs/architecture.md.
fixture:
	go test -count=1 ./internal/backup -run 'TestWriteTheFixture|TestEveryStored' -write-fixture

bench: build
	bin/berth runtime install
	go run ./bench -berth bin/berth

# Writes a picture of every screen, in both widths and themes, to .tools/screenshots.
screenshots: test-tools
	go test -count=1 ./web/e2e -run Screen -screenshots $(CURDIR)/.tools/screenshots

# Copies the version of htmx that package.json pins into the binary's assets.
third-party: node_modules
	cp $(HTMX)/dist/htmx.min.js $(HTMX)/dist/ext/hx-sse.min.js static/third_party/
	cp $(HTMX)/LICENSE static/third_party/htmx.LICENSE

node_modules: package-lock.json
	scripts/need npm npm
	npm ci
	touch $@

$(CONTAINERD):
	scripts/unpack $@ containerd containernetworking-plugins

# conda-forge's build takes seconds; compiling it takes minutes.
$(GOLANGCI):
	if command -v micromamba >/dev/null; then \
		micromamba create -q -y -p $(abspath $(@D)/..) -c conda-forge golangci-lint=$(GOLANGCI_VERSION); \
	else \
		GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION); \
	fi
