package mpitest

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// rankT is the testing.TB of one rank. Package testing allows Fatal and Skip
// only on the test's own goroutine, so these stop the job and end the rank.
type rankT struct {
	testing.TB
	run  *run
	rank int
}

func line(args []any) string { return strings.TrimSuffix(fmt.Sprintln(args...), "\n") }

func (t *rankT) say(to func(...any), message string) {
	t.Helper()
	if !t.killed() {
		t.run.report(to, fmt.Sprintf("rank %d: %s", t.rank, message))
	}
}

func (t *rankT) stop() {
	if !t.killed() {
		t.run.stop()
	}
}

func (t *rankT) exit() {
	t.stop()
	runtime.Goexit()
}

func (t *rankT) Log(args ...any) {
	t.Helper()
	t.say(t.TB.Log, line(args))
}

func (t *rankT) Logf(format string, args ...any) {
	t.Helper()
	t.say(t.TB.Log, fmt.Sprintf(format, args...))
}

func (t *rankT) Error(args ...any) {
	t.Helper()
	t.say(t.TB.Error, line(args))
}

func (t *rankT) Errorf(format string, args ...any) {
	t.Helper()
	t.say(t.TB.Error, fmt.Sprintf(format, args...))
}

func (t *rankT) Fail() {
	t.Helper()
	t.Error("failed")
}

func (t *rankT) FailNow() {
	t.Helper()
	t.Fatal("failed")
}

func (t *rankT) Fatal(args ...any) {
	t.Helper()
	t.Error(args...)
	t.exit()
}

func (t *rankT) Fatalf(format string, args ...any) {
	t.Helper()
	t.Errorf(format, args...)
	t.exit()
}

func (t *rankT) SkipNow() { t.Skip("skipped") }

func (t *rankT) Skipf(format string, args ...any) { t.Skip(fmt.Sprintf(format, args...)) }

func (t *rankT) Skip(args ...any) {
	t.say(func(message ...any) { t.run.skip = line(message) }, line(args))
	t.exit()
}
