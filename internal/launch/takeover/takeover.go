// Package takeover makes programs that were built for another MPI library load
// Navette's. It names the module of capi/audit in their LD_AUDIT, carries the
// libraries to hosts that lack them, and says why a program has escaped.
package takeover

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/settings"
)

const (
	auditVariable = "LD_AUDIT"
	modules       = "/navette/audit/"
	module        = "/libnavette-audit.so"

	// longestEntry is the most that glibc takes of an entry in LD_AUDIT. It drops longer ones in silence.
	longestEntry = 254
)

// Libraries is the lib directory of an installation. The empty one takes nothing over.
type Libraries string

// ErrMissing means that Navette was built without its C libraries.
var ErrMissing = errors.New("this navette command has no C libraries in ../lib: install it with make install, on Linux with a C compiler")

// Find returns the libraries beside this command, or else those of the job that has started it.
func Find() (Libraries, error) {
	var places []string
	if command, err := os.Executable(); err == nil {
		places = append(places, filepath.Join(command, "../../lib"))
	}
	for _, entry := range auditors(os.Environ()) {
		if isOurs(entry) {
			places = append(places, entry[:strings.LastIndex(entry, modules)])
		}
	}
	for _, place := range places {
		if exists(place + modules + module) {
			return at(place)
		}
	}
	return "", ErrMissing
}

func at(dir string) (Libraries, error) {
	if entry := Libraries(dir).entry(); strings.Contains(entry, ":") || len(entry) > longestEntry {
		return "", fmt.Errorf("%s cannot name %s, which has a colon or more than %d bytes: move the libraries", auditVariable, entry, longestEntry)
	}
	return Libraries(dir), nil
}

// entry leaves it to the loader to expand $PLATFORM, where 32-bit programs have a module of their own.
func (l Libraries) entry() string {
	if exists(string(l) + modules + "i686") {
		return string(l) + modules + "$PLATFORM" + module
	}
	return string(l) + modules + module[1:]
}

// Environment returns env with l's module after the user's auditors, if the
// setting asks for it. Any other installation's module is taken out.
func (l Libraries) Environment(env []string) []string {
	list := slices.DeleteFunc(auditors(env), isOurs)
	if l != "" && Wanted(env) {
		list = append(list, l.entry())
	}
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return strings.HasPrefix(pair, auditVariable+"=") })
	if len(list) == 0 {
		return env
	}
	return append(env, auditVariable+"="+strings.Join(list, ":"))
}

// Wanted reports whether env leaves the setting on.
func Wanted(env []string) bool {
	on, err := settings.Takeover.Parse(settings.Getenv(env, settings.Takeover.Variable()))
	return err != nil || on == true
}

func auditors(env []string) []string {
	return strings.FieldsFunc(settings.Getenv(env, auditVariable), func(r rune) bool { return r == ':' })
}

func isOurs(entry string) bool {
	return strings.HasSuffix(entry, module) && strings.Contains(entry, modules)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
