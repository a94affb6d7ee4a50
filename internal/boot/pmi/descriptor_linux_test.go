package pmi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/boot/pmi/pmitest"
)

const roleVariable = "PMI_TEST_ROLE"

func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	c, err := Connect(context.Background(), os.Getenv)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("joined as %d of %d\n", c.Rank, c.Size)
	if role == "parent" {
		child := exec.Command(os.Args[0])
		child.Env, child.Stdout = append(os.Environ(), roleVariable+"=rank"), os.Stdout
		_ = child.Run()
	}
}

// runWithDescriptor runs a script, in which $0 is a program that connects, as rank 1 of 2.
func runWithDescriptor(t *testing.T, role, script string) string {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "server"), os.NewFile(uintptr(pair[1]), "client")
	defer ours.Close()
	defer theirs.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		t.Fatal(err)
	}
	pmitest.Start(t, 2, "").Serve(conn)
	cmd := exec.Command("sh", "-c", script, os.Args[0])
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "PMI_FD=3", "PMI_RANK=1", "PMI_SIZE=2", "GORACE=atexit_sleep_ms=0")
	cmd.ExtraFiles = []*os.File{theirs}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return string(output)
}

const joined = "joined as 1 of 2\n"

func TestInheritedDescriptor(t *testing.T) {
	if got := runWithDescriptor(t, "rank", `exec "$0"`); got != joined {
		t.Error(got)
	}
}

func TestDescriptorIsTakenFromAWrapperThatKeptIt(t *testing.T) {
	want := joined
	if !mayTakeFromParent() {
		want = "close_fds=False"
	}
	for _, redirection := range []string{"3>&-", "3</dev/null"} {
		if got := runWithDescriptor(t, "rank", `(exec "$0" `+redirection+`); exit`); !strings.Contains(got, want) {
			t.Errorf("with %s: got %q, want %q", redirection, got, want)
		}
	}
}

// mayTakeFromParent asks the kernel, whose answer follows its rules for debuggers.
func mayTakeFromParent() bool {
	parent, err := unix.PidfdOpen(os.Getppid(), 0)
	if err != nil {
		return false
	}
	defer unix.Close(parent)
	const unused = 1 << 20
	_, err = unix.PidfdGetfd(parent, unused, 0)
	return errors.Is(err, unix.EBADF)
}

func TestLostDescriptorIsExplained(t *testing.T) {
	if got := runWithDescriptor(t, "rank", `exec "$0" 3>&-`); !strings.Contains(got, "PMI_FD=3: the descriptor is closed") {
		t.Error(got)
	}
}

func TestChildOfARankCannotTakeItsPlace(t *testing.T) {
	if got := runWithDescriptor(t, "parent", `"$0"; exit`); !strings.HasPrefix(got, joined+"PMI_FD=3: "+ErrTaken.Error()) {
		t.Error(got)
	}
}
