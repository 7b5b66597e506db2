# Without help templates the binary is 10 MB smaller, and uses 4 MB less memory.
# noasm reaches only a library that would ask the CPU for its features at each launch, which is slow in a virtual machine.
TAGS := urfave_cli_no_template,noasm
LDFLAGS := -s -w -funcalign=16
# Inlining makes these packages 2 MB larger, and none of them is where a turn spends its time.
COLD := sven/cmd sven/agent/node sven/agent/team sven/tools/gdb sven/tools/email sven/tools/calendar sven/tools/oauth \
	charm.land go.lsp.dev google.golang.org $(addprefix github.com/,aws emersion libp2p miekg pelletier prometheus urfave)
GCFLAGS := $(COLD:%=-gcflags=%/...=-l)
# A static binary starts a tenth sooner, and runs on any Linux.
ifneq ($(filter /%,$(shell $(CC) -print-file-name=libc.a)),)
TAGS := $(TAGS),netgo,osusergo
LDFLAGS += -extldflags -static
endif
# Without a .git of its own, git would name the commit of whatever repository the source was unpacked in.
COMMIT := $(if $(wildcard .git),$(shell git describe --always --dirty --abbrev=12 --exclude '*'))
LDFLAGS += $(if $(COMMIT),-X sven/cmd/internal/app.commit=$(COMMIT))
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sven-dev
LINT_VERSION := v2.15.0
LINT := $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint
LUALS := $(TOOLS)/luals
WITH_TOOLS := PATH="$(TOOLS)/bin:$(TOOLS)/node_modules/.bin:$(TOOLS)/conda/bin:$$PATH"

# Under the race detector SQLite, which is translated C, costs more than all the rest of a turn, and jsonschema's init
# a third of a launch. Only a library that takes no locks can be left out: in another, the detector would see false races.
UNWATCHED := github.com/ncruces/go-sqlite3-wasm github.com/santhosh-tekuri/jsonschema
# GOFLAGS also reaches the tests' own build of sven.
RACE := GOFLAGS="$$GOFLAGS $(UNWATCHED:%='-gcflags=%/...=-race=false -d=checkptr=0')" go test -race
# The tests drive a binary that they build, so Go's cache cannot tell when they are stale. `make check` does the vetting.
# The linker, which runs for each package, is a fifth quicker when it collects less garbage.
GO_TEST := $(RACE) -count=1 -vet=off -toolexec 'env GOGC=400'

FUZZTIME := 1m
PACKAGES := ./...
LIMITS := ^TestLimit

.PHONY: build run test e2e limits fuzz check bench

build:
	CGO_CFLAGS='-O2 -w' go build -tags $(TAGS) -trimpath $(GCFLAGS) -ldflags '$(LDFLAGS)' -o bin/sven ./cmd/sven

run: build
	@bin/sven $(ARGS)

# Many tests wait for a child or a deadline, so more run at once than there are cores. The longest package starts first.
test:
	$(GO_TEST) -p 4 -parallel 6 -timeout 20m ./cmd/sven ./...

# Runs the tests of `make test` again too, against the newest protocol schema.
e2e:
	.ci/install-e2e $(TOOLS)
	.ci/install-corpus $(TOOLS)/corpus
	$(WITH_TOOLS) SVEN_TEST_CORPUS=$(TOOLS)/corpus \
	SVEN_TEST_ACP_SCHEMA=$(TOOLS)/node_modules/@agentclientprotocol/sdk/schema/v1/schema.json \
	$(GO_TEST) -timeout 50m -tags e2e ./...
	$(MAKE) limits

# The release build at its stated limits, under caps on memory and time. Many of these tests only wait for a deadline.
limits: build
	.ci/install-e2e $(TOOLS)
	$(WITH_TOOLS) SVEN_TEST_CAPPED=$(CURDIR)/bin/sven \
	go test -count=1 -vet=off -parallel 12 -timeout 30m -tags e2e,limits ./cmd/sven -run '$(LIMITS)'

# Go fuzzes one target at a time, and keeps an input that fails in the package's testdata/fuzz.
fuzz:
	@failed=; for dir in $$(go list -f '{{.Dir}}' $(PACKAGES)); do \
		for target in $$(grep -hso '^func Fuzz[A-Za-z0-9_]*' "$$dir"/*_test.go | cut -c6-); do \
			echo "$$dir: $$target"; \
			go test -tags e2e "$$dir" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) || failed="$$failed $$target"; \
		done; \
	done; test -z "$$failed" || { echo "Failed:$$failed"; exit 1; }

check: $(LINT)
	go mod tidy -diff
	$(LINT) run ./...
	.ci/install-conda $(LUALS) lua-language-server=3.17.1 nvim=0.12.2
	VIMRUNTIME=$(LUALS)/share/nvim/runtime $(LUALS)/bin/lua-language-server --check editors/nvim \
		--configpath $(CURDIR)/.ci/luals.json --checklevel Hint --logpath $(LUALS)/log --metapath $(LUALS)/meta
	@# macOS has its own files in these packages. The others cannot be checked without its C compiler.
	GOOS=darwin go vet $$(dirname $$(git ls-files '*_darwin.go') | sort -u | sed 's|^|./|')

bench: build
	.ci/install-e2e $(TOOLS)
	$(WITH_TOOLS) go run ./cmd/bench -sven bin/sven $(ARGS)

$(LINT):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

include .packaging/targets.mk
include cmd/manual/targets.mk
