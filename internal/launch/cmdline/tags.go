package cmdline

import (
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/settings"
)

// settleTags has packages built with libfabric if the settings ask for it.
func (p *parser) settleTags() {
	wanted := settings.Transport.Get(p.Job.Settings) == "ofi" || settings.OFIProvider.Get(p.Job.Settings) != ""
	for _, program := range p.Job.Programs { // a site has settings of its own
		wanted = wanted || slices.Contains(program.Env, settings.Transport.Variable()+"=ofi")
	}
	if wanted {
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
