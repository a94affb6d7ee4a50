//go:build ctests

package capi

import (
	"strings"
	"testing"
)

func TestPrintedLinesOutliveTheirJob(t *testing.T) {
	program := build(t, "testdata/last_words.c")
	for end, status := range map[string]int{"crash": 137, "abort": 7, "interrupt": 130} {
		o := attempt(t, prefix+"/bin/mpiexec", "-n", "2", program, end)
		if o.status != status || strings.Count(o.stdout, "before\n") != 2 || strings.Count(o.stdout, "after\n") != 2 {
			t.Errorf("%s: status %d, with\n%s%s", end, o.status, o.stdout, o.stderr)
		}
	}
}

func TestPrintedLinesPassThroughAPipeAtOnce(t *testing.T) {
	o := attempt(t, prefix+"/bin/mpiexec", "-n", "2", "sh", "-c", `"$0" crash | cat`, build(t, "testdata/last_words.c"))
	if o.status == 0 || !strings.Contains(o.stdout, "before\n") || !strings.Contains(o.stdout, "after\n") {
		t.Errorf("status %d, with\n%s%s", o.status, o.stdout, o.stderr)
	}
}

func TestPythonsLinesOutliveItsProcess(t *testing.T) {
	o := attempt(t, "env", "-u", "PYTHONUNBUFFERED", prefix+"/bin/mpiexec", "-n", "1", mpich+"/bin/python", "-c", "import os; print('words'); os.abort()")
	if o.status != 134 || o.stdout != "words\n" {
		t.Errorf("status %d, with\n%s%s", o.status, o.stdout, o.stderr)
	}
}
