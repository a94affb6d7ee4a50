package launch

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/agent"
	"github.com/navette-mpi/navette/internal/launch/output"
	"github.com/navette-mpi/navette/internal/launch/serial"
)

// verdictAfter gives a launcher of four processes a series of messages and pauses, in
// virtual time, and then the end of the job. It returns the status and what was said.
func verdictAfter(t *testing.T, survive string, events ...any) (status int, said string) {
	synctest.Test(t, func(t *testing.T) {
		values, err := settings.Parse(map[string]string{settings.Survive.Name: survive})
		if err != nil {
			t.Fatal(err)
		}
		world, err := placement.New(1, []placement.Block{{Processes: 4, RanksPerProcess: 1}}, []placement.Host{{Name: "h"}})
		if err != nil {
			t.Fatal(err)
		}
		var stderr strings.Builder
		l := &launcher{job: &Job{Settings: values}, loop: serial.Start(), started: true, root: agent.StartRoot(nil, func(control.Message) {})}
		defer l.root.Close()
		l.root.Deliver(control.Setup{Self: thisHost()}) // which runs no process
		l.root.Deliver(control.Start{})
		l.setWorld(world)
		l.printer = output.Start(output.Options{Stdout: &stderr, Stderr: &stderr})
		defer l.printer.Close()
		for _, event := range append(events, time.Minute, control.Done{}) {
			if pause, ok := event.(time.Duration); ok {
				time.Sleep(pause)
			} else {
				l.loop.Post(func() { l.fromTree(event) })
			}
			synctest.Wait()
		}
		<-l.loop.Stopped()
		status, said = l.status, stderr.String()
	})
	return status, said
}

func TestAFailureThatFollowsFromAnotherYieldsToIt(t *testing.T) {
	follower, cause := control.Failed{Status: 1, Message: "lost a peer", Secondary: true}, control.Exited{Process: 1, Status: 9}
	if status, said := verdictAfter(t, "false", follower, causeWait/2, cause); status != 9 || said != "navette: rank 1 on h exited with status 9\n" {
		t.Errorf("in time: status %d, with %q", status, said)
	}
	if status, said := verdictAfter(t, "false", follower, 2*causeWait, cause); status != 1 || said != "navette: rank 0 on h: lost a peer\n" {
		t.Errorf("too late: status %d, with %q", status, said)
	}
}

func TestBrokenLinksCostTheFewestProcesses(t *testing.T) {
	suspects := func(by, process int) control.Suspected {
		return control.Suspected{By: by, Process: process, Reason: "no answer"}
	}
	const moment = brokenLinkWait / 10
	for name, c := range map[string]struct {
		events []any
		dead   string
	}{
		"one link":                {[]any{suspects(0, 1)}, "1"},
		"seen from both ends":     {[]any{suspects(0, 1), moment, suspects(1, 0)}, "1"},
		"one loses two":           {[]any{suspects(0, 1), moment, suspects(0, 2)}, "0"},
		"and they lose it":        {[]any{suspects(0, 1), suspects(0, 2), moment, suspects(1, 0), suspects(3, 0)}, "0"},
		"two lose one":            {[]any{suspects(1, 3), suspects(2, 3)}, "3"},
		"the suspect has ended":   {[]any{suspects(0, 1), moment, control.Exited{Process: 1, Status: 3}}, "1"},
		"the reporter has ended":  {[]any{suspects(0, 1), suspects(0, 2), moment, control.Exited{Process: 0, Status: 3}}, "0"},
		"the dead do not count":   {[]any{suspects(0, 3), suspects(0, 1), control.Exited{Process: 3, Status: 3}}, "31"},
		"links that share no end": {[]any{suspects(0, 1), moment, suspects(2, 3)}, "13"},
	} {
		_, said := verdictAfter(t, "true", c.events...)
		dead := ""
		for line := range strings.Lines(said) {
			if words := strings.Fields(line); len(words) > 3 && words[1] == "rank" && words[3] == "on" {
				dead += words[2]
			}
		}
		if dead != c.dead {
			t.Errorf("%s: want the deaths of %s, got\n%s", name, c.dead, said)
		}
	}
}

func TestEveryDeathMustBeDealtWith(t *testing.T) {
	deaths := []any{control.Exited{Process: 0, Status: 3}, control.Crashed{Process: 1, Rank: 1, Status: 2}}
	for want, closings := range map[int][]any{
		0: {control.Closing{Process: 2, Noticed: []int{1}}, control.Closing{Process: 3, Noticed: []int{0}}},
		2: {control.Closing{Process: 2, Noticed: []int{0}}, control.Closing{Process: 3, Noticed: []int{0}}},
		3: {control.Closing{Process: 2}, control.Closing{Process: 3, Noticed: []int{1}}},
	} {
		if status, said := verdictAfter(t, "true", append(deaths, closings...)...); status != want {
			t.Errorf("%v: status %d, with\n%s", closings, status, said)
		}
	}
}
