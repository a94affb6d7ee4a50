package mpi_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/mpi"
)

// A process joins a job once, so the test runs in one of its own.
func TestSessionsOutliveFinalize(t *testing.T) {
	const child = "SESSION_TEST_CHILD"
	if os.Getenv(child) == "" {
		self := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
		self.Env = append(os.Environ(), child+"=1", "NAVETTE_ALONE=1")
		if output, err := self.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	session, err := mpi.NewSession()
	noError(t, err)
	_, err = mpi.Init()
	noError(t, errors.Join(err, mpi.Finalize()))
	for _, set := range session.ProcessSets() {
		members, err := session.Group(strings.ToUpper(set))
		noError(t, err)
		c, err := session.CreateFromGroup(members, set)
		noError(t, err)
		if sum, err := c.AllreduceOne(7, mpi.Sum); sum != 7 {
			t.Errorf("%s: %d, %v", set, sum, err)
		}
	}
	if _, err := session.Group("mpi://NOBODY"); !errors.Is(err, mpi.ErrArg) {
		t.Errorf("an unknown set: %v", err)
	}
	noError(t, session.Close())
	if _, err := session.Group("mpi://WORLD"); !errors.Is(err, mpi.ErrSession) {
		t.Errorf("after Close: %v", err)
	}
	if _, err := mpi.NewSession(); err == nil || !strings.Contains(err.Error(), "has left its job") {
		t.Errorf("after the last Close: %v", err)
	}
}
