//go:build ctests

package capi

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/trace/report"
)

func TestTheReportNamesPlantedLossesWithTheirLines(t *testing.T) {
	dir, navette := t.TempDir(), prefix+"/bin/navette"
	program := filepath.Join(dir, "program")
	run(t, prefix+"/bin/mpicc", "-g", "-Wall", "-Wextra", "-Werror", "testdata/late_sender.c", "-o", program)
	want := slices.Compact(slices.Sorted(strings.Lines(run(t, navette, "run", "-n", "2", "--trace", dir, program))))
	if len(want) != 10 {
		t.Fatalf("the program printed %q", want)
	}
	var r report.Report
	if err := json.Unmarshal([]byte(run(t, navette, "trace", "report", "--json", dir)), &r); err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	for _, f := range r.Findings {
		said.WriteString(strings.Join(f.Summary, "\n") + "\n")
	}
	wantIn(t, said.String(), want...)
}
