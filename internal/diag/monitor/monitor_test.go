package monitor_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/diag/monitor"
	"github.com/navette-mpi/navette/internal/engine"
)

// processes is enough for a tree of three levels.
const processes = 12

// stuckRing starts a job in which each rank waits for the next. The last process has the
// given activity. The first report comes back, after "end: " or "warn: ".
func stuckRing(t *testing.T, deadlock string, last monitor.Activity) ([]*monitor.Monitor, <-chan string) {
	world, err := placement.New(1, []placement.Block{{Processes: processes, RanksPerProcess: 1}}, []placement.Host{{Name: "h"}})
	if err != nil {
		t.Fatal(err)
	}
	local, err := job.StartLocal(job.LocalConfig{Map: world, Settings: map[string]string{"deadlock": deadlock, "deadlock-after": "20ms"}})
	if err != nil {
		t.Fatal(err)
	}
	reports := make(chan string, 8)
	var monitors []*monitor.Monitor
	for i, p := range local.Processes {
		activity := monitor.Blocked
		if i == processes-1 {
			activity = last
		}
		monitors = append(monitors, monitor.Start(p, monitor.Config{
			Activity: func() monitor.Activity { return activity },
			Warn:     func(text string) { reports <- "warn: " + text },
			End:      func(text string) { reports <- "end: " + text },
		}))
	}
	var ranks sync.WaitGroup
	for i, r := range local.Ranks {
		next := (i + 1) % processes
		ranks.Go(func() { _, _ = r.Recv(&engine.Transfer{Peer: world.Job().Endpoint(next), Source: next}) })
	}
	t.Cleanup(func() {
		for _, m := range monitors {
			m.Stop()
		}
		local.Fail(errors.New("the test is over"))
		ranks.Wait()
		_ = local.Close() // with that error
	})
	return monitors, reports
}

func TestOnlyACertainDeadlockEndsTheJob(t *testing.T) {
	for _, c := range []struct {
		setting string
		last    monitor.Activity
		want    string
	}{
		{"end", monitor.Blocked, "end: deadlock: "},
		{"report", monitor.Blocked, "warn: deadlock: "},
		{"end", monitor.Uncertain, "warn: possible deadlock: "},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, reports := stuckRing(t, c.setting, c.last)
			if got := <-reports; !strings.HasPrefix(got, c.want) || !strings.Contains(got, "-> 11 -> 0 (12 ranks)") {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestAnyProcessGivesTheStatusOfAll(t *testing.T) {
	monitors, reports := stuckRing(t, "report", monitor.Blocked)
	<-reports // so all wait
	for _, asked := range []int{0, 1, processes - 1} {
		if s := monitors[asked].Status(); len(s.Processes) != processes || len(s.Waits) != processes || !s.AllWait() {
			t.Errorf("process %d says\n%s", asked, s.Status(true))
		}
	}
}
