package pmix

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/boot/pmi"
)

const (
	bridgePath = "lib/navette/navette-pmix"
	soname     = "libpmix.so.2"
)

// Connect starts this process's bridge. navette is the command that was installed with
// the caller, and library the libpmix that the user has chosen; either may be empty.
// It returns pmi.ErrTaken if an ancestor of this process has joined as the same rank.
func Connect(ctx context.Context, getenv func(string) string, navette, library string) (*pmi.Client, error) {
	if err := claim(getenv("PMIX_NAMESPACE"), getenv("PMIX_RANK")); err != nil {
		return nil, err
	}
	self, _ := os.Executable() // which may be the command
	bridge, err := findBridge(getenv(control.CommandVariable), navette, self, "navette")
	if err != nil {
		return nil, err
	}
	libraries := []string{library}
	if library == "" {
		libraries = append(launchersLibrary(), soname)
	}
	conn, err := start(bridge, libraries)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", bridge, err)
	}
	if err := awaitReady(ctx, conn, bridge); err != nil {
		conn.Close()
		return nil, err
	}
	return pmi.ConnectBridge(ctx, conn)
}

// findBridge takes that of the first command that has one.
func findBridge(commands ...string) (string, error) {
	for _, command := range commands {
		path, err := exec.LookPath(command)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err == nil {
			path, err = exec.LookPath(filepath.Join(path, "../..", bridgePath))
		}
		if err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("that takes %s of an installed Navette, which go install leaves out. "+
		"Install an archive or a package, or run make install, and put its bin in PATH or set %s to its navette; "+
		"or start the job with navette run or srun --mpi=pmi2", bridgePath, control.CommandVariable)
}

func start(bridge string, libraries []string) (net.Conn, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), bridge), os.NewFile(uintptr(pair[1]), bridge)
	defer ours.Close()
	defer theirs.Close()
	cmd := exec.Command(bridge, libraries...)
	cmd.Stdin, cmd.Stderr = theirs, os.Stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { // tools that are meant for the program
		return strings.HasPrefix(pair, "LD_PRELOAD=") || strings.HasPrefix(pair, "LD_AUDIT=")
	})
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	_ = cmd.Wait() // it forks and exits at once; the socket tells how the rest goes
	return net.FileConn(ours)
}

// awaitReady reads the bridge's first line, after which it says nothing unasked.
func awaitReady(ctx context.Context, conn net.Conn, bridge string) error {
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	line, _ := bufio.NewReader(conn).ReadString('\n')
	switch outcome, reason, _ := strings.Cut(strings.TrimSpace(line), " "); outcome {
	case "ready":
		return nil
	case "unforked":
		return fmt.Errorf("%s cannot fork: %s", bridge, reason)
	case "unloaded":
		return fmt.Errorf("cannot load libpmix: %s. Set %s to the path of the launcher's %s", reason, settings.PMIxLibrary.Variable(), soname)
	case "unreached":
		return fmt.Errorf("cannot reach the launcher: %s. If the launcher uses another libpmix, set %s to its path", reason, settings.PMIxLibrary.Variable())
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("%s has ended without an answer", bridge))
}
