# The C interface. The main Makefile includes this if there is a C compiler, and
# sets GO, BUILD, PREFIX, DESTDIR and RELEASE.

CFLAGS ?= -O2 -g
CAPI_LIB := $(BUILD)/lib

# With MPI_BOTTOM, offsets from a null base are pointers of small value, which
# the runtime would otherwise take for corruption. It must send the program's
# threads no signals, and leave their goroutines the stacks that handlers need.
CAPI_GODEBUG := invalidptr=0,asyncpreemptoff=1,gcshrinkstackoff=1

# Messages then have the names of C.
CAPI_LANGUAGE := github.com/navette-mpi/navette/internal/base/fault.language=C

include capi/fortran/fortran.mk
include capi/abi/abi.mk
include capi/abi/fortran/fortran.mk
include capi/audit/audit.mk

.PHONY: capi install-capi test-capi

# Go's debugging information is left out, since Valgrind and gdb both warn of it.
capi: $(ABI_LIBRARIES)
	CGO_ENABLED=1 $(GO) build -trimpath -tags "$(OFI)" -buildmode=c-shared -ldflags="-w -X=runtime.godebugDefault=$(CAPI_GODEBUG) -X=$(CAPI_LANGUAGE)" \
		-o $(CAPI_LIB)/navette/libnavette-core.so ./capi/core

install-capi: capi install-abis
	mkdir -p $(foreach part,bin include lib/navette lib/pkgconfig,"$(DESTDIR)$(PREFIX)/$(part)")
	install -m 755 capi/wrappers/mpicc "$(DESTDIR)$(PREFIX)/bin"
	ln -sf mpicc "$(DESTDIR)$(PREFIX)/bin/mpicxx"
	install -m 644 capi/include/*.h "$(DESTDIR)$(PREFIX)/include"
	install -m 644 capi/wrappers/navette.pc "$(DESTDIR)$(PREFIX)/lib/pkgconfig"
	install -m 755 $(CAPI_LIB)/navette/libnavette-core.so "$(DESTDIR)$(PREFIX)/lib/navette"
	ln -sf libmpi_abi.so.1 "$(DESTDIR)$(PREFIX)/lib/libmpi_abi.so"

# Needs a C++ compiler, CMake, pkg-config, Python, gdb, Valgrind, MPICH 5 and Open MPI 5: see docs/internals/testing.md.
test-capi:
	$(GO) test -count=1 -tags ctests ./capi/internal/abitest ./capi/internal/mirror ./test/capi ./test/takeover
