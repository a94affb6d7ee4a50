# Archives and packages: see docs/start/packages.md.

ARCHIVE = navette-$(RELEASE)-$(shell $(GO) env GOOS)-$(shell $(GO) env GOARCH)
DIST ?= dist
ARCHITECTURES ?= amd64 arm64

.PHONY: install-licenses dist archives conda test-conda

# Those of Navette, Go and the modules in the binaries.
install-licenses:
	modules=$$($(GO) list -deps -f '{{with .Module}}{{.Path}} {{.Dir}}{{end}}' ./cmd/navette) && \
	printf '%s\n' "go $$($(GO) env GOROOT)" "$$modules" | sort -u | while read -r module dir; do \
		to="$(DESTDIR)$(PREFIX)/share/licenses/navette/$$module"; \
		install -d "$$to" && install -m 644 "$$dir"/LICENSE* "$$to" || exit; \
	done

# The installed tree with a static command, and the source, which Go programs need.
dist:
	rm -rf "$(BUILD)/$(ARCHIVE)"
	$(MAKE) install install-licenses PREFIX="$(abspath $(BUILD))/$(ARCHIVE)" COMMAND_TAGS= COMMAND_CGO=$(if $(and $(filter 1,$(COMMAND_CGO)),$(LINKS_STATICALLY)),1,0)
	mkdir -p "$(BUILD)/$(ARCHIVE)/src" "$(DIST)"
	git ls-files -z | tar --null -T - -cf - | tar -xf - -C "$(BUILD)/$(ARCHIVE)/src"
	tar -czf "$(DIST)/$(ARCHIVE).tar.gz" --owner=0 --group=0 -C "$(BUILD)" "$(ARCHIVE)"

archives:
	+packaging/archives "$(BUILD)/archives" "$(DIST)" $(ARCHITECTURES)

# With the caller's HOME, Go has its settings and caches.
conda:
	rattler-build build --recipe packaging/conda --channel conda-forge --env-isolation conda-build --output-dir "$(DIST)/conda"

test-conda: conda
	packaging/conda/check "$(DIST)/conda"
