# The PMIx client of programs that use Navette. It needs no libpmix until it runs.

BRIDGE := $(BUILD)/lib/navette/navette-pmix

.PHONY: bridge install-bridge
build: bridge
install: install-bridge
bridge: $(BRIDGE)

$(BRIDGE): $(wildcard internal/boot/pmix/bridge/*.[ch])
	mkdir -p $(@D)
	$(CC) -std=c11 -Wall -Wextra $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -pthread -ldl

install-bridge: $(BRIDGE)
	install -D -m 755 $< "$(DESTDIR)$(PREFIX)/lib/navette/$(<F)"
