GOLANGCI_LINT := bin/golangci-lint-v2.15.0
FUZZTIME ?= 30s

.PHONY: test lint bench fuzz

# The race detector needs a C compiler. Causeway itself has no cgo.
test:
	CGO_ENABLED=1 go test -race ./...

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...
	cd bench && ../$(GOLANGCI_LINT) run ./...
	go mod tidy -diff
	cd bench && go mod tidy -diff

bench:
	cd bench && go test -run '^$$' -bench . -benchtime 3x -timeout 30m

fuzz:
	@set -e; for file in $$(grep -rl '^func Fuzz' --include '*_test.go' .); do \
		for name in $$(sed -n 's/^func \(Fuzz[A-Za-z]*\).*/\1/p' $$file); do \
			go test $$(dirname $$file) -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME); \
		done; \
	done

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(subst bin/golangci-lint-,,$@)
	mv bin/golangci-lint $@
