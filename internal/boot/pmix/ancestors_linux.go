package pmix

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/boot/pmi"
)

// ancestors yields their directories in /proc, the parent's first.
func ancestors() iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := fmt.Sprint("/proc/", os.Getppid()); yield(dir); {
			status, _ := os.ReadFile(dir + "/status") // a missing file names no parent
			_, rest, found := strings.Cut(string(status), "\nPPid:\t")
			parent, _, _ := strings.Cut(rest, "\n")
			if !found || parent == "0" {
				return
			}
			dir = "/proc/" + parent
		}
	}
}

// claim marks this process as a rank's for as long as it runs, by an open file of that name.
// The server would take a program that the rank starts for the rank again.
func claim(namespace, rank string) error {
	name := fmt.Sprintf("navette-pmix %s %.200s", rank, namespace)
	for dir := range ancestors() {
		open, _ := filepath.Glob(dir + "/fd/*")
		for _, link := range open {
			if target, _ := os.Readlink(link); target == "/memfd:"+name+" (deleted)" {
				return pmi.ErrTaken
			}
		}
	}
	_, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	return os.NewSyscallError("memfd_create", err)
}

var mappedLibrary = regexp.MustCompile(`(?m)/.*/libpmix\.so[.\d]*$`)

// launchersLibrary returns the libpmix that the nearest ancestor has loaded, if any.
// That is prted's, which is often a private copy. Only root can see slurmstepd's.
func launchersLibrary() []string {
	for dir := range ancestors() {
		maps, _ := os.ReadFile(dir + "/maps")
		if path := mappedLibrary.Find(maps); path != nil {
			return []string{string(path)}
		}
	}
	return nil
}
