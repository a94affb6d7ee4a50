# The Fortran library of each peer's ABI. Its procedures are compiled into the ABI's C library, under names that
# begin with navette_. The library itself has their usual names, each a jump, and the data of the peer's modules.
# It is apart, as the peers' are, for two reasons. A program in C may hold stubs named mpi_init_, as those of
# sequential MUMPS are. And the common blocks must be bound when Fortran code is loaded, which may be later.

PEERS := mpich ompi
FORTRAN_LIBRARY_mpich := $(CAPI_LIB)/navette/mpich/libmpifort.so.12
FORTRAN_LIBRARY_ompi := $(CAPI_LIB)/navette/ompi/libmpi_mpifh.so.40

# Only MPICH's mpi_f08 passes descriptors, and neither has interfaces that are bind(C).
GLUE_mpich := $(filter-out %/bind_c_gen.c,$(wildcard capi/fortran/*.c)) capi/abi/fortran/addresses.c capi/abi/fortran/procedures.c
GLUE_ompi := $(filter-out %/f08ts_gen.c %/sections.c,$(GLUE_mpich))

NM ?= nm

define FORTRAN_RULES
GLUE_OBJECTS_$(1) := $$(GLUE_$(1):%=$$(OBJECTS)/$(1)/%.o)
$$(GLUE_OBJECTS_$(1)): override CPPFLAGS += -Icapi/abi/fortran
$$(LIBRARY_$(1)): $$(GLUE_OBJECTS_$(1)) $$(OBJECTS)/$(1)/renames.ld

$$(OBJECTS)/$(1)/procedures.txt: $$(GLUE_OBJECTS_$(1))
	$$(NM) -P -g --defined-only $$^ >$$@.new && mv $$@.new $$@

$$(OBJECTS)/$(1)/renames.ld: capi/abi/fortran/renames.awk $$(OBJECTS)/$(1)/procedures.txt
	awk -f $$^ >$$@.new && mv $$@.new $$@

$$(OBJECTS)/$(1)/jumps.S: capi/abi/fortran/jumps.awk capi/abi/$(1)/fortran/names.awk $$(OBJECTS)/$(1)/procedures.txt
	awk $$(addprefix -f ,$$(filter %.awk,$$^)) $$(filter %.txt,$$^) >$$@.new && mv $$@.new $$@

$$(FORTRAN_LIBRARY_$(1)): $$(OBJECTS)/$(1)/jumps.S $$(wildcard capi/abi/$(1)/fortran/*.[ch] capi/abi/fortran/*.h) $$(LIBRARY_$(1))
	$$(CC) -std=c11 -Wall -Wextra $$(CPPFLAGS) $$(CFLAGS) -fPIC -Icapi/abi/fortran -shared -Wl,-soname,$$(@F) -Wl,-z,nodelete -Wl,-z,defs \
		-Wl,-rpath,'$$$$ORIGIN' $$(LDFLAGS) -o $$@ $$(filter-out %.h,$$^)

-include $$(GLUE_OBJECTS_$(1):.o=.d)
capi: $$(FORTRAN_LIBRARY_$(1))
install-abis: $$(FORTRAN_LIBRARY_$(1))
endef

# The processors that jumps.h knows.
ifneq ($(filter x86_64-% aarch64-%,$(shell $(CC) -dumpmachine)),)
$(foreach abi,$(PEERS),$(eval $(call FORTRAN_RULES,$(abi))))
endif
