# The thin library of each ABI. All hold the same shim, and load the same core.

ABIS := standard mpich ompi
LIBRARY_standard := $(CAPI_LIB)/libmpi_abi.so.1
LIBRARY_mpich := $(CAPI_LIB)/navette/mpich/libmpi.so.12
LIBRARY_ompi := $(CAPI_LIB)/navette/ompi/libmpi.so.40
ABI_LIBRARIES := $(foreach abi,$(ABIS),$(LIBRARY_$(abi)))

# The sources that are compiled once for each ABI, with its folder on the include path.
SOURCES_standard += $(wildcard capi/abi/*.c capi/abi/standard/*.c)
SOURCES_mpich += $(wildcard capi/abi/*.c capi/abi/peer/*.c capi/abi/mpich/*.c)
SOURCES_ompi += $(wildcard capi/abi/*.c capi/abi/peer/*.c capi/abi/ompi/*.c)

OBJECTS := $(BUILD)/objects
SHIM_OBJECTS := $(patsubst %,$(OBJECTS)/shim/%.o,$(wildcard capi/shim/*.c capi/shim/*.S capi/fast/*.c))
COMPILE_THIN = mkdir -p $(@D) && $(CC) -std=c11 -Wall -Wextra $(CPPFLAGS) $(CFLAGS) -DNAVETTE_RELEASE='"$(RELEASE)"' \
	-fPIC -fno-omit-frame-pointer -fvisibility=hidden -MMD -MP -c -o $@ $<

$(OBJECTS)/shim/%.o: % internal/base/version/version.go
	$(COMPILE_THIN)

# The fast path sees Go's structs through this header, which is replaced only when it changes.
MIRROR := $(OBJECTS)/mirror.h
.PHONY: mirror
$(MIRROR): mirror
	@mkdir -p $(@D) && GOOS= GOARCH= $(if $(GOARCH),CGO_ENABLED=0) $(GO) run -trimpath ./capi/internal/mirror/header > $@.new
	@cmp -s $@.new $@ || cp $@.new $@

$(OBJECTS)/shim/capi/fast/%.o: capi/fast/% $(MIRROR)
	$(COMPILE_THIN) -I$(OBJECTS)

define ABI_RULES
$$(OBJECTS)/$(1)/%.o: % internal/base/version/version.go
	$$(COMPILE_THIN) -Icapi/abi -Icapi/abi/$(1)

$$(LIBRARY_$(1)): $$(SHIM_OBJECTS) $$(SOURCES_$(1):%=$$(OBJECTS)/$(1)/%.o)
	mkdir -p $$(@D)
	$$(CC) $$(CFLAGS) -shared -Wl,-soname,$$(@F) -Wl,-z,nodelete $$(LDFLAGS) -o $$@ $$^ -static-libgcc -pthread -ldl

-include $$(SOURCES_$(1):%=$$(OBJECTS)/$(1)/%.d)
endef
$(foreach abi,$(ABIS),$(eval $(call ABI_RULES,$(abi))))
-include $(SHIM_OBJECTS:.o=.d)

# shim/cuda.c loads and unloads this, to see what the dynamic loader counts.
EMPTY_LIBRARY := $(CAPI_LIB)/navette/empty.so
capi: $(EMPTY_LIBRARY)
$(EMPTY_LIBRARY):
	mkdir -p $(@D)
	$(CC) -shared -nostdlib $(LDFLAGS) -o $@ -xc /dev/null

.PHONY: install-abis
install-abis: $(ABI_LIBRARIES) $(EMPTY_LIBRARY)
	$(foreach library,$^,install -D -m 755 $(library) "$(DESTDIR)$(PREFIX)/lib/$(library:$(CAPI_LIB)/%=%)" &&) true
