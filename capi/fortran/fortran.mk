# The Fortran interfaces. Their entry points are C, so installing needs no Fortran compiler.

SOURCES_standard += $(wildcard capi/fortran/*.c)

# Tracking the variables of generated code would only slow the build.
$(BUILD)/objects/%/fortran/entries_gen.c.o $(BUILD)/objects/%/fortran/f08ts_gen.c.o: override CFLAGS := $(CFLAGS:-g=-g1)

# See bind_c.h.
$(BUILD)/objects/%/bind_c_gen.c.o: override CFLAGS += -O2

# The compiler whose modules are built in advance, if it is there.
ifeq ($(origin FC),default)
FC := gfortran
endif

.PHONY: install-fortran test-fortran
install-capi: install-fortran

install-fortran:
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/navette/fortran" capi/fortran/modules_gen.f90
	install -m 755 capi/wrappers/find-modules "$(DESTDIR)$(PREFIX)/lib/navette/fortran"
	rm -f "$(DESTDIR)$(PREFIX)/lib/navette/fortran/default"
	$(if $(shell command -v $(firstword $(FC) no-compiler)),-"$(DESTDIR)$(PREFIX)/lib/navette/fortran/find-modules" mpifort $(FC))
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/pkgconfig" capi/wrappers/navette-fort.pc
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	$(foreach name,mpifort mpif90 mpif77 mpic++,ln -sf mpicc "$(DESTDIR)$(PREFIX)/bin/$(name)" &&) true

# Needs gfortran, flang, CMake and pkg-config: see docs/programming/fortran.md.
test-fortran:
	$(GO) test -count=1 -tags ctests $(TESTFLAGS) ./test/fortran
