package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

func TestMemoryAtScaleWithStacks(t *testing.T) {
	if os.Getenv("NAVETTE_TEST_LARGE") == "" {
		t.Skip("set NAVETTE_TEST_LARGE=1 to run 65,536 ranks")
	}
	const ranks, kibPerRank, kibPerProcess = 1 << 16, 12, 16 << 10
	dir := t.TempDir()
	if out, err := exec.Command("go", "build", "-o", dir, ".", "../../cmd/navette").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, each := range []int{ranks, ranks / 4} {
		job := exec.Command(filepath.Join(dir, "navette"), "run", "-n", strconv.Itoa(ranks), "--ranks-per-process", strconv.Itoa(each), filepath.Join(dir, "million"))
		out, err := job.CombinedOutput()
		if err != nil || !bytes.Contains(out, []byte("every result is right")) {
			t.Fatalf("%v\n%s", err, out)
		}
		// That of the largest process, among which the launcher's children count.
		peak := float64(job.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / float64(each)
		if t.Logf("%.1f KiB a rank, with %d in a process", peak, each); peak > kibPerRank+kibPerProcess/float64(each) || peak < 2 {
			t.Errorf("want %d at most, beside %d for the process, and a stack at least", kibPerRank, kibPerProcess)
		}
	}
}
