package settings

import (
	"fmt"
	"strconv"
	"time"
)

// Settings of the tools that explain a job.
var (
	Deadlock = defineChoice("deadlock",
		"What follows a deadlock: end reports it and ends the job, if no other thread could undo it.",
		"end", "report", "ignore")
	DeadlockAfter = defineDuration("deadlock-after", "3s",
		"How long every rank must have waited, with no message on its way, before that counts as a deadlock.")
	Check = defineBool("check", "false",
		"Look for mistakes in the program's use of MPI, slowly, and fail the job if there are any.")
	Profile = define("profile", "dir", "",
		"Write each process's CPU and heap profiles into this directory, for go tool pprof.",
		func(dir string) (string, error) { return dir, nil })
	Debug = define("debug", "rank", "",
		"Hold this rank until dlv or gdb attaches, and suspend the time limits.", parseDebugged)
)

// parseDebugged gives -1 for none.
func parseDebugged(text string) (int, error) {
	if text == "" {
		return -1, nil
	}
	rank, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%q is not a rank", text)
	}
	return int(rank), nil
}

// suspendLimits has a job wait for a rank that a debugger may stop for any length of time.
func (v Values) suspendLimits() {
	if Debug.Get(v) < 0 {
		return
	}
	v.set[HostTimeout.Name], v.set[JoinTimeout.Name] = time.Duration(0), time.Duration(0)
	if Deadlock.Get(v) == "end" {
		v.set[Deadlock.Name] = "report"
	}
}
