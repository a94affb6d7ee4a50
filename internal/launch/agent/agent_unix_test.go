//go:build unix

package agent

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// runTwo has a root agent run two processes, kills them if they print "kill" or cannot start,
// and returns what it reports, sorted.
func runTwo(t *testing.T, program control.Program) (reports []string) {
	messages := make(chan control.Message, 100)
	a := StartRoot([]string{"PATH=" + os.Getenv("PATH"), "NAVETTE_PTY=false"}, func(m control.Message) { messages <- m })
	defer a.Close()
	program.Dir = t.TempDir()
	a.Deliver(control.Setup{Self: control.Target{Name: "h"}})
	a.Deliver(control.Start{Input: -1, Programs: []control.Program{program}, Welcome: control.Welcome{
		Blocks: []placement.Block{{Processes: 2, RanksPerProcess: 3}}, Hosts: []placement.Host{{Name: "h", Cores: 1}},
	}})
	for waiting := 0; ; {
		switch m := (<-messages).(type) {
		case control.Bound:
			a.Deliver(control.Spawn{})
		case control.Output:
			if string(m.Data) != "kill" && len(m.Data) > 0 {
				reports = append(reports, fmt.Sprintf("%d prints %s", m.Stream.Process, m.Data))
			} else if waiting += min(len(m.Data), 1); waiting == 2 {
				a.Deliver(control.Kill{})
			}
		case control.Exited:
			reports = append(reports, fmt.Sprint(m.Process, " exits ", m.Status, m.Signal))
		case control.HostFailed:
			reports = append(reports, fmt.Sprint(m.Status, " ", m.Message))
			a.Deliver(control.Kill{})
		case control.Done:
			slices.Sort(reports)
			return reports
		}
	}
}

func TestAnAgentReportsAllBeforeItIsDone(t *testing.T) {
	sh := func(script string) control.Program { return control.Program{Path: "sh", Args: []string{"-c", script}} }
	for want, program := range map[string]control.Program{
		"0 exits 0; 0 prints 0/6; 1 exits 3; 1 prints 3/6":        sh("printf $NAVETTE_RANK/$NAVETTE_SIZE; exit $NAVETTE_LOCAL_RANK"),
		"0 exits 137SIGKILL; 1 exits 137SIGKILL":                  sh("printf kill; sleep 1000"),
		"127 on h: cannot run ./absent: there is no such program": {Path: "./absent"},
	} {
		if got := strings.Join(runTwo(t, program), "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func writeScript(t *testing.T, path string, mode os.FileMode) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("#!/bin/sh\necho ran \"$@\"\n"), mode)); err != nil {
		t.Fatal(err)
	}
}

func TestAProgramIsFoundInTheSearchPathThenPATHThenItsDirectory(t *testing.T) {
	dir := t.TempDir()
	program, env := control.Program{Path: "a", Dir: dir, Search: []string{"search"}}, []string{"PATH=" + dir + "/bin"}
	writeScript(t, dir+"/search/a", 0o600)
	if _, err := Find(program, env); err == nil || !strings.HasSuffix(err.Error(), "it is not executable") {
		t.Errorf("got %v", err)
	}
	for _, want := range []string{dir + "/a", dir + "/bin/a", dir + "/search/a"} {
		os.Remove(want)
		writeScript(t, want, 0o700)
		if got, err := Find(program, env); got != want {
			t.Errorf("got %q, %v; want %s", got, err, want)
		}
	}
}

func TestTheStartScriptTakesAnyPathAsText(t *testing.T) {
	path := filepath.Join(t.TempDir(), `it's "$HOME" here`, "navette")
	writeScript(t, path, 0o700)
	sh := exec.Command("/bin/sh")
	sh.Stdin = strings.NewReader(script(control.Remote{Navette: path}, Flag))
	if said, err := sh.CombinedOutput(); string(said) != "ran "+Flag+"\n" {
		t.Errorf("got %q, %v", said, err)
	}
}
