# Any Go from 1.21 on fetches this toolchain by itself.
export GOTOOLCHAIN := go1.27.3

GO ?= go
GOLANGCI_LINT ?= golangci-lint
PREFIX ?= /usr/local
BUILD ?= build
TESTFLAGS ?=

# The C library and the libfabric transport need Linux and a C compiler. Everything else builds without.
C_COMPILER := $(if $(filter 0,$(CGO_ENABLED)),,$(shell command -v $(firstword $(CC))))

# The build tag of that transport, if libfabric's headers are there. OFI= leaves it out.
OFI := $(if $(C_COMPILER),$(shell [ "$$(uname -s)" = Linux ] && $(CC) $(CGO_CFLAGS) -E -include rdma/fabric.h -xc /dev/null >/dev/null 2>&1 && echo ofi))

# The command needs cgo for libfabric, and to start under a limit on address space.
# Without libfabric it is a static binary, unless the C library cannot be linked so.
COMMAND_TAGS := $(OFI)
COMMAND_CGO := $(if $(and $(C_COMPILER),$(filter Linux,$(shell uname -s))),1,0)
LINKS_STATICALLY = $(shell echo 'int main(void) { return 0; }' | $(CC) -static -xc - -o /dev/null >/dev/null 2>&1 && echo yes)
COMMAND_FLAGS = $(if $(COMMAND_TAGS),-tags "$(COMMAND_TAGS)",$(if $(and $(filter 1,$(COMMAND_CGO)),$(LINKS_STATICALLY)),-tags "netgo osusergo" -ldflags=-extldflags=-static))

RELEASE := $(shell sed -n 's/^const Release = "\(.*\)"/\1/p' internal/base/version/version.go)

.DEFAULT_GOAL := build
.PHONY: build navette demo demo-sites test test-arm64 test-install test-manual bench install install-navette lint format generate portable clean

build: navette

navette:
	CGO_ENABLED=$(COMMAND_CGO) $(GO) build -trimpath $(COMMAND_FLAGS) -o "$(BUILD)/bin/navette" ./cmd/navette

demo: navette
	"$(BUILD)/bin/navette" run -n 4 ./examples/heat

demo-sites: navette
	"$(BUILD)/bin/navette" run --sites examples/sites/sites.toml ./examples/sites

# The ranks of one package's tests already fill the cores, so packages take turns in pairs.
test:
	$(GO) test -p 2 -tags "$(OFI)" $(TESTFLAGS) ./...

PACKAGES ?= ./...
# These need what qemu 7 lacks: process_vm_readv, the address of a SIGBUS, TCP_INFO, seccomp and set_mempolicy.
BEYOND_QEMU := TestLargeBodyIsCopiedOnceAndWithoutTheLock|TestCopiesToAMappingSpareTheGaps|TestTiedChannelsTakeTheirOwnTransports|TestScripts/^(mpi_memory|dialects)$$
# These ship the command to a host, whose uname is not emulated.
BEYOND_QEMU := $(BEYOND_QEMU)|TestScripts/^(batch|ship)$$
test-arm64:
	CGO_ENABLED=0 GOARCH=arm64 NAVETTE_TESTBED=off $(GO) test -p 2 -timeout 1h -exec "$(CURDIR)/tools/under-qemu" -skip '$(BEYOND_QEMU)' $(TESTFLAGS) $(PACKAGES)

# The yardstick beside Open MPI and MPICH, which micromamba installs on first use.
bench:
	$(MAKE) install PREFIX="$(abspath $(BUILD))/bench"
	tools/yardstick/compare --prefix "$(abspath $(BUILD))/bench" --go "$(abspath $(BUILD))/bench/bin/navette bench yardstick" $(BENCHFLAGS)

install: install-navette

install-navette: navette
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 "$(BUILD)/bin/navette" "$(DESTDIR)$(PREFIX)/bin/navette"
	ln -sf navette "$(DESTDIR)$(PREFIX)/bin/mpiexec"
	ln -sf navette "$(DESTDIR)$(PREFIX)/bin/mpirun"

include packaging/packaging.mk

test-install:
	tools/check-install

# Needs a C compiler, and the MPICH and mpi4py of ".ci/run setup".
test-manual:
	$(GO) test -count=1 -trimpath -tags manual $(TESTFLAGS) ./test/manual

# The toolchain's own gofmt: an older one on PATH rejects generic methods.
GOFMT = "$$($(GO) env GOROOT)/bin/gofmt"

lint:
	$(GO) vet -tags "applications,ctests,manual,$(OFI)" ./...
	$(GOLANGCI_LINT) run --build-tags "applications,ctests,manual,$(OFI)" ./...
	cd tools/kernels && $(GO) vet ./... && $(GOLANGCI_LINT) run ./...
	@unformatted=$$($(GOFMT) -l .) && test -z "$$unformatted" || { echo "run 'make format' for:" $$unformatted; exit 1; }

format:
	$(GOFMT) -w .

generate:
	$(GO) generate ./...

PLATFORMS ?= linux/amd64 linux/arm64 linux/386 linux/s390x darwin/arm64 windows/amd64

portable:
	$(GO) run ./tools/portable $(PLATFORMS)

clean:
	rm -rf "$(BUILD)" "$(DIST)" heat.png

ifeq ($(and $(C_COMPILER),$(wildcard capi/capi.mk),$(shell uname -s)),Linux)
include capi/capi.mk internal/boot/pmix/bridge/bridge.mk test/applications/applications.mk
build: capi
install: install-capi
else
export CGO_ENABLED := 0
.PHONY: without-capi
build install: without-capi
without-capi:
	@echo "leaving out the C library, which needs Linux and a C compiler"
endif
