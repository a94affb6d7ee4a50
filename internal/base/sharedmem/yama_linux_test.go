package sharedmem

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// startTree returns a launcher with two ranks behind a wrapper, and a third
// that has none. All end with the test.
func startTree(t *testing.T) (launcher, wrapper, first, second, third int) {
	cmd := exec.Command("sh", "-c", `exec 3<&0; cat <&3 & echo $!; sh -c 'cat <&3 & a=$!; cat <&3 & echo $$ $a $!; wait'; wait`)
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		input.Close()
		_ = cmd.Wait()
	})
	if _, err := fmt.Fscan(output, &third, &wrapper, &first, &second); err != nil {
		t.Fatal(err)
	}
	return cmd.Process.Pid, wrapper, first, second, third
}

func TestTheNearestCommonAncestorOfAllPeersIsNamed(t *testing.T) {
	launcher, wrapper, first, second, third := startTree(t)
	var named []uintptr
	g := &ptracer{self: first, name: func(pid uintptr) { named = append(named, pid) }}
	for _, peer := range []int{first, 0, second, third, second} {
		g.admit(peer)
	}
	g.admitAll()
	g.admit(os.Getpid()) // which must not shut a debugger out again
	if want := []uintptr{uintptr(wrapper), uintptr(launcher), unix.PR_SET_PTRACER_ANY}; !slices.Equal(named, want) {
		t.Errorf("named %v; want %v", named, want)
	}
}
