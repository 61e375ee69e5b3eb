GOLANGCI_LINT := bin/golangci-lint-v2.15.0
FUZZTIME ?= 30s

.PHONY: test browser lint bench fuzz

# The race detector needs a C compiler. Causeway itself has no cgo.
test: browser
	CGO_ENABLED=1 go test -race ./...

# The diagram is tested in real Chromium. Debian's is installed if there is none.
browser:
	@command -v "$${CHROMIUM:-chromium}" >/dev/null || { apt-get update && apt-get install -y chromium; } || \
		{ echo "Install Chromium, or name it or Chrome in CHROMIUM." >&2; exit 1; }

lint: $(GOLANGCI_LINT) node_modules
	npx eslint .
	npx tsc
	$(GOLANGCI_LINT) run ./...
	cd bench && ../$(GOLANGCI_LINT) run ./...
	go mod tidy -diff
	cd bench && go mod tidy -diff

bench:
	cd bench && go test -run '^$$' -bench . -benchtime 3x -timeout 30m
	go test ./internal/diagram -run '^$$' -bench .

fuzz:
	@set -e; for file in $$(grep -rl '^func Fuzz' --include '*_test.go' .); do \
		for name in $$(sed -n 's/^func \(Fuzz[A-Za-z]*\).*/\1/p' $$file); do \
			go test $$(dirname $$file) -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME); \
		done; \
	done

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(subst bin/golangci-lint-,,$@)
	mv bin/golangci-lint $@

node_modules: package.json package-lock.json
	npm ci --no-audit --no-fund
	touch $@
