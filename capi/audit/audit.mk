# What makes a prebuilt program load Navette. capi.mk includes this.

AUDIT_LIB := $(CAPI_LIB)/navette
AUDIT_ALIASES := alias.so mpich/alias.so ompi/alias.so
AUDIT_FILES := audit/libnavette-audit.so audit/valgrind.supp

# On x86-64 the loader chooses the module for its word size through $PLATFORM, which has these values.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
AUDIT_FILES += $(foreach platform,x86_64 haswell xeon_phi i686,audit/$(platform)/libnavette-audit.so)
endif

capi: $(addprefix $(AUDIT_LIB)/,$(AUDIT_FILES) $(AUDIT_ALIASES))
install-capi: install-audit
.PHONY: install-audit

# The flags that follow the user's keep the compiler from calling libc.
$(AUDIT_LIB)/audit/libnavette-audit.so: $(wildcard capi/audit/*.[ch])
	mkdir -p $(@D)
	$(CC) -std=c11 -Wall -Wextra $(CPPFLAGS) $(CFLAGS) -fPIC -ffreestanding -fno-stack-protector -fno-sanitize=all -U_FORTIFY_SOURCE \
		-shared -nostdlib -Wl,-z,now -Wl,-z,defs $(LDFLAGS) -o $@ capi/audit/*.c -Wl,--as-needed -lc

$(AUDIT_LIB)/audit/%/libnavette-audit.so: $(AUDIT_LIB)/audit/libnavette-audit.so
	install -D $< $@

$(AUDIT_LIB)/audit/valgrind.supp: capi/audit/valgrind.supp
	install -D -m 644 $< $@

$(AUDIT_LIB)/audit/i686/libnavette-audit.so: capi/audit/i686/idle.c
	mkdir -p $(@D)
	$(CC) -m32 -std=c11 -Wall -Wextra -O2 -fPIC -fno-stack-protector -shared -nostdlib -o $@ $<

$(AUDIT_LIB)/alias.so: $(CAPI_LIB)/libmpi_abi.so.1
$(AUDIT_LIB)/mpich/alias.so: $(AUDIT_LIB)/mpich/libmpi.so.12
$(AUDIT_LIB)/ompi/alias.so: $(AUDIT_LIB)/ompi/libmpi.so.40
$(addprefix $(AUDIT_LIB)/,$(AUDIT_ALIASES)):
	$(CC) -shared -nostdlib $(LDFLAGS) -o $@ -Wl,--no-as-needed $^

install-audit: capi
	for file in $(AUDIT_FILES) $(AUDIT_ALIASES); do install -D -m 644 "$(AUDIT_LIB)/$$file" "$(DESTDIR)$(PREFIX)/lib/navette/$$file" || exit; done
