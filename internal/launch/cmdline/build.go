package cmdline

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

// settleDebugger drops the job's time limit if a rank is to be debugged, and has
// the named Go packages built so that their variables can be seen.
func (p *parser) settleDebugger() error {
	rank, ranks := settings.Debug.Get(p.Job.Settings), p.Job.Placement.Ranks()
	if rank < 0 {
		return nil
	}
	if rank >= ranks && p.site == "" {
		return fmt.Errorf("--debug %d: the job's ranks are 0 to %d", rank, ranks-1)
	}
	p.Job.Timeout = 0
	if !slices.ContainsFunc(p.Job.BuildFlags, func(flag string) bool { return strings.HasPrefix(flag, "-gcflags=") }) {
		p.Job.BuildFlags = append(p.Job.BuildFlags, "-gcflags=-N -l")
	}
	return nil
}

// countSources returns how many words name a Go package: some .go files, a
// directory, or an import path.
func countSources(words []string) int {
	files := 0
	for files < len(words) && strings.HasSuffix(words[files], ".go") {
		files++
	}
	if files > 0 {
		return files
	}
	name := words[0]
	if _, err := exec.LookPath(name); err == nil {
		return 0
	}
	info, err := os.Stat(name)
	domain, _, nested := strings.Cut(name, "/")
	switch {
	case err == nil && info.IsDir() && !filepath.IsAbs(name) && !strings.HasPrefix(name, "."):
		words[0] = "./" + name // go build would take it for an import path
		return 1
	case err == nil && info.IsDir():
		return 1
	case err != nil && nested && strings.Contains(strings.Trim(domain, "."), "."):
		if _, err := os.Stat(domain); err != nil {
			return 1
		}
	}
	return 0
}
