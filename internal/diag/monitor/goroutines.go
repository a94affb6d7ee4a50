package monitor

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
)

// Goroutines tells a Go program's activity from its stacks and timers, and counts the
// goroutines that run a rank's own function. With a key, it sees only those that
// have that profiler label.
func Goroutines(key, value string) (activity Activity, ranks int) {
	activity = settle(func() Activity {
		if activity, ranks = stacks(key, value); activity == Blocked && timerPending() {
			return Uncertain
		}
		return activity
	})
	return activity, ranks
}

// settle repeats a sample that finds all blocked, if a goroutine has started meanwhile: a timer
// that fires between the reading of the stacks and that of the timers is in neither. Where the
// library or other tests start goroutines all the time, several samples that agree must do.
func settle(sample func() Activity) Activity {
	const mostSamples = 6
	for range mostSamples {
		before := goroutinesCreated()
		if activity := sample(); activity != Blocked || goroutinesCreated() == before {
			return activity
		}
	}
	return Blocked
}

func goroutinesCreated() uint64 {
	created := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
	metrics.Read(created)
	return created[0].Value.Uint64()
}

func stacks(key, value string) (activity Activity, ranks int) {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // one entry for each distinct stack
	_, entries, _ := strings.Cut(profile.String(), "\n")
	var helpers, running, rankOutside bool
	for entry := range strings.SplitSeq(strings.TrimSpace(entries), "\n\n") {
		if key != "" && !strings.Contains(entry, fmt.Sprintf("%q:%q", key, value)) {
			continue
		}
		count, g := parseEntry(entry)
		if g.runsRank() {
			ranks += count
		}
		if g.isProgram() && !g.inMPI() {
			helpers, running, rankOutside = true, running || !g.awaitsOthers(), rankOutside || g.runsRank()
		}
	}
	switch {
	case rankOutside && running:
		return Busy, ranks
	case helpers:
		return Uncertain, ranks
	}
	return Blocked, ranks
}

// A goroutine is its frames, from the innermost.
type goroutine []runtime.Frame

// parseEntry reads the first line, which is like "3 @ 0x4a1 0x4b2".
func parseEntry(entry string) (count int, g goroutine) {
	line, _, _ := strings.Cut(entry, "\n")
	number, addresses, _ := strings.Cut(line, " @ ")
	count, _ = strconv.Atoi(number)
	var stack []uintptr
	for word := range strings.FieldsSeq(addresses) {
		pc, _ := strconv.ParseUint(word, 0, 64)
		stack = append(stack, uintptr(pc))
	}
	for frames, more := runtime.CallersFrames(stack), true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		g = append(g, f)
	}
	return count, g
}

const module = "github.com/navette-mpi/navette/"

func (g goroutine) calls(functions ...string) bool {
	return slices.ContainsFunc(g, func(f runtime.Frame) bool { return slices.Contains(functions, f.Function) })
}

// isScheduling is true of the frames that start, park and wake goroutines for others.
func isScheduling(f runtime.Frame) bool {
	return slices.ContainsFunc([]string{"runtime.", "runtime/pprof.", "sync.", "context.", "os/signal.", "golang.org/x/sync/"},
		func(prefix string) bool { return strings.HasPrefix(f.Function, prefix) })
}

// isProgram errs towards true, which keeps the job alive.
func (g goroutine) isProgram() bool {
	if g[len(g)-1].Function != "runtime.goexit" { // the profile has cut it short
		return true
	}
	for _, f := range slices.Backward(g) {
		if strings.HasPrefix(f.Function, "os/signal.NotifyContext") { // a signal may start the function of a context.AfterFunc
			return true
		}
		if !isScheduling(f) {
			return !isInternal(f.Function, f.File)
		}
	}
	return false
}

func (g goroutine) runsRank() bool {
	return g.calls("runtime.main", module+"mpi.runRank", module+"mpi/mpitest.(*run).runRank")
}

func (g goroutine) inMPI() bool {
	innermost := slices.IndexFunc(g, func(f runtime.Frame) bool { return !isScheduling(f) })
	return g.calls(module+"internal/engine.(*Process).await") || innermost >= 0 && g[innermost].Function == module+"mpi.Main"
}

// awaitsOthers reports whether g waits for another goroutine, and not for time or input.
func (g goroutine) awaitsOthers() bool {
	return g[0].Function == "runtime.gopark" &&
		g.calls("runtime.chanrecv", "runtime.chansend", "runtime.selectgo", "runtime.block", "runtime.semacquire1", "sync.runtime_notifyListWait")
}
