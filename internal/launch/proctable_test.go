package launch

import (
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
)

func TestHowAProcessEndsDecidesTheStatus(t *testing.T) {
	joined, finalized, exited := control.Joined{}, control.Finalized{}, control.Exited{}
	for name, c := range map[string]struct {
		events []any
		status int
		said   string
	}{
		"it finalizes":            {[]any{joined, finalized, exited}, 0, ""},
		"nobody uses MPI":         {[]any{exited, control.Exited{Process: 1}}, 0, ""},
		"it does not finalize":    {[]any{joined, exited}, 1, "rank 0 on h exited with status 0 without finalizing"},
		"it fails afterwards":     {[]any{joined, finalized, control.Exited{Status: 5}}, 5, "rank 0 on h exited with status 5"},
		"a signal kills it":       {[]any{control.Exited{Status: 137, Signal: "SIGKILL"}}, 137, "rank 0 on h was killed by SIGKILL"},
		"its wrapper lives on":    {[]any{joined, control.Exited{Wrapped: true}}, 1, "under a wrapper that still runs"},
		"another has joined":      {[]any{control.Joined{Process: 1}, exited}, 1, "rank 0 on h exited with status 0 without joining"},
		"another joins later":     {[]any{exited, control.Joined{Process: 1}}, 1, "rank 0 on h exited with status 0 without joining"},
		"it says why":             {[]any{control.Failed{Status: 3, Message: "no input\n"}, control.Exited{Status: 9}}, 3, "rank 0 on h: no input\n"},
		"its status is none":      {[]any{control.Failed{Status: 256, Message: "no input"}}, 1, "no input"},
		"the first failure holds": {[]any{control.Exited{Process: 2, Status: 4}, control.Exited{Status: 9}}, 4, "rank 2 on h"},
		"it never joins":          {[]any{control.Overdue{Process: 3}, time.Hour}, 1, "rank 3 on h has not joined the job"},
	} {
		if status, said := verdictAfter(t, "false", c.events...); status != c.status || !strings.Contains(said, c.said) || (said == "") != (c.said == "") {
			t.Errorf("%s: status %d, with %q", name, status, said)
		}
	}
}

func TestTheNextProgramOfAScriptNeedsAllRanks(t *testing.T) {
	var events []any
	for process := range 4 {
		events = append(events, control.Joined{Process: process}, control.Finalized{Process: process})
	}
	events = append(events, control.Exited{Process: 3}, control.Rejoin{World: 1}, control.Joined{})
	if status, said := verdictAfter(t, "false", events...); status != 1 || !strings.Contains(said, "rank 3 on h has exited, but other ranks have started MPI program number 2") {
		t.Errorf("status %d, with %q", status, said)
	}
}

func TestAJobThatEndsWithinTheGracePeriodSucceeds(t *testing.T) {
	events := []any{control.Signal{Name: "SIGTERM"}, control.Exited{Process: 1}}
	if status, said := verdictAfter(t, "false", events...); status != signalStatus("SIGTERM") || !strings.HasSuffix(said, "ranks still running: 0,2-3\n") {
		t.Errorf("with ranks left: status %d, with %q", status, said)
	}
	events = append(events, control.Exited{Process: 0}, control.Exited{Process: 2}, control.Exited{Process: 3})
	if status, said := verdictAfter(t, "false", events...); status != 0 || said != "" {
		t.Errorf("with none: status %d, with %q", status, said)
	}
}
