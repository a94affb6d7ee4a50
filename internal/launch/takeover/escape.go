package takeover

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/settings"
)

// marks are C strings that every MPICH and every Open MPI holds, and that stripping leaves.
var marks = []string{"**mpi_init", "help-mpi-runtime.txt"}

// HoldsMPI reports whether another MPI library's own code is in a file.
func HoldsMPI(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	section := file.Section(".rodata")
	if section == nil {
		return false
	}
	constants, _ := section.Data() // the loader will complain of a damaged file
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(constants, append([]byte(mark), 0)) })
}

// StaticCause says why a program that HoldsMPI cannot be taken over.
const StaticCause = "That library is linked statically, so Navette cannot take its place: link the program to a shared MPI library"

var (
	mappedCode = regexp.MustCompile(`(?m)^\S+ r.x. \S+ \S+ \S+ +(/.*)$`)
	usualName  = regexp.MustCompile(`/libmpi(ch|_abi)?\.so[.\d]*$`)
)

// Explain finds the file from which a process runs another MPI library, if it can, and
// says why that was not replaced. missing is why this host has no libraries, or nil.
func Explain(pid int, missing error) (file, cause string) {
	proc := fmt.Sprint("/proc/", pid)
	maps, _ := os.ReadFile(proc + "/maps") // it may have ended
	environ, _ := os.ReadFile(proc + "/environ")
	program, _ := os.Readlink(proc + "/exe")
	file = findLibrary(string(maps))
	switch env := strings.Split(string(environ), "\x00"); {
	case file != "" && file == program:
		cause = StaticCause
	case file != "" && !usualName.MatchString(file):
		cause = "Navette replaces a library by its soname, and does not know this one: link the program to libmpi"
	case !Wanted(env):
		cause = "Navette would take its place, but " + settings.Takeover.Variable() + " is off"
	case missing != nil:
		cause = "Navette would take its place, but " + missing.Error()
	case len(environ) > 0 && !slices.ContainsFunc(auditors(env), isOurs):
		cause = "Navette would take its place, but a program in between has not passed on " + auditVariable
	default:
		cause = "Its loader does not heed " + auditVariable + ", as in a set-user-ID program or without glibc: build it with Navette's mpicc"
	}
	return file, cause
}

func findLibrary(maps string) string {
	for _, isIt := range []func(path string) bool{usualName.MatchString, HoldsMPI} {
		for _, found := range mappedCode.FindAllStringSubmatch(maps, -1) {
			if isIt(found[1]) {
				return found[1]
			}
		}
	}
	return ""
}
