package cmdline

import (
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/settings"
)

// settleTags has packages built with libfabric if the settings ask for it.
func (p *parser) settleTags() {
	if values := p.Job.Settings; settings.Transport.Get(values) == "ofi" || settings.OFIProvider.Get(values) != "" {
		p.Job.BuildFlags = withTag(p.Job.BuildFlags, p.getenv("GOFLAGS"), "ofi")
	}
}

// withTag adds a build tag to those in force: go build heeds only the last list.
func withTag(flags []string, goFlags, tag string) []string {
	var tags []string
	for _, flag := range slices.Concat(strings.Fields(goFlags), flags) {
		if list, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "tags="); ok {
			tags = strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
		}
	}
	return append(flags, "-tags="+strings.Join(append(tags, tag), ","))
}
