package launch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
	"github.com/navette-mpi/navette/internal/launch/mapping"
)

// twoHosts has a process of ten ranks on another host, and two of one rank here.
func twoHosts() *Job {
	return &Job{
		Programs: []Program{{Program: control.Program{Path: "./a", Args: []string{"x y", ""}, Binding: control.Binding{To: "core", Width: 2}}}},
		Remote:   control.Remote{Command: []string{"/usr/bin/ssh"}},
		Placement: mapping.Placement{
			Hosts:  []hostfile.Host{{Name: "far.invalid"}, {Name: "localhost"}},
			Blocks: []placement.Block{{Processes: 1, RanksPerProcess: 10}, {Processes: 2, RanksPerProcess: 1, Host: 1}},
		},
	}
}

func TestTheLauncherServesItsOwnHostUnlessItMustLogIn(t *testing.T) {
	if tree := twoHosts().tree(); tree.Self.Host != 1 || len(tree.Below) != 1 || tree.Below[0].Host != 0 {
		t.Errorf("got %+v", tree)
	}
	for name, change := range map[string]func(*Job){
		"another user":   func(j *Job) { j.Placement.Hosts[1].User = "other" },
		"a batch system": func(j *Job) { j.Remote.OwnHost = true },
	} {
		j := twoHosts()
		if change(j); j.tree().Self.Host >= 0 || len(j.tree().Below) != 2 {
			t.Errorf("%s: got %+v", name, j.tree())
		}
	}
}

func TestADryRunShowsWhereEachRankWouldRun(t *testing.T) {
	const want = `RANKS  HOST         PROCESSES  THROUGH  BINDING  PROGRAM
0-9    far.invalid  1          ssh      core:2   ./a "x y" ""
10-11  localhost    2          local    core:2   ./a "x y" ""
`
	var got strings.Builder
	if err := twoHosts().Describe(&got); err != nil || got.String() != want {
		t.Errorf("got %v, and\n%s", err, &got)
	}
}

func TestPatternsNameTheSourceOfAStream(t *testing.T) {
	world, err := twoHosts().world(0xbeef)
	if err != nil {
		t.Fatal(err)
	}
	const pattern = "%r %R %h %p %s %t %n %%r %é %"
	for stream, want := range map[control.Stream]string{
		{}:                         "0-9 00 far.invalid 0 stdout now navette-0000beef %r %é %",
		{Process: 2, Stderr: true}: "11 11 localhost 1 stderr now navette-0000beef %r %é %",
	} {
		if got := (&launcher{world: world}).expand(pattern, stream, "now"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPlacingByNodeTakesAFewBlocks(t *testing.T) {
	for name, slotsOf := range map[string]func(host int) int{
		"like hosts":  func(int) int { return 128 },
		"three kinds": func(host int) int { return 32 << (host % 3) },
	} {
		request := mapping.Request{RanksPerProcess: 1, Policy: mapping.Policy{ByNode: true}}
		for host := range 1000 {
			request.Hosts = append(request.Hosts, hostfile.Host{Name: fmt.Sprint("h", host), Slots: slotsOf(host)})
		}
		placed, err := mapping.Place([]mapping.Request{request})
		if err != nil {
			t.Fatal(err)
		}
		world, err := (&Job{Placement: placed}).world(1)
		if err != nil {
			t.Fatal(err)
		}
		if len(world.Blocks()) > 3 || world.ProcessesOn(998) != slotsOf(998) {
			t.Errorf("%s: %d blocks, and %d processes on host 998", name, len(world.Blocks()), world.ProcessesOn(998))
		}
	}
}
