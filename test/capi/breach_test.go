//go:build ctests

package capi

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestHarmlessBreachesRunAsOnMPICH(t *testing.T) {
	program, data := buildOnMPICH(t, "testdata/breaches.c"), t.TempDir()+"/data"
	wantIn(t, run(t, "env", "LD_LIBRARY_PATH="+prefix+"/lib", prefix+"/bin/mpiexec", "-n", "4", program, data), "files")
	wantIn(t, run(t, "env", "LD_LIBRARY_PATH="+mpich+"/lib", "UCX_TLS=self,sm", "UCX_NET_DEVICES=lo",
		mpich+"/bin/mpiexec", "-iface", "lo", "-n", "4", program, data), "files")
}

func TestCheckReportsEachBreachAtItsLine(t *testing.T) {
	const name = "testdata/breaches.c"
	program := t.TempDir() + "/program"
	run(t, prefix+"/bin/mpicc", "-g", name, "-o", program)
	o := attempt(t, prefix+"/bin/mpiexec", "-n", "4", "--check", program, program+".data")
	if wantIn(t, o.stdout, "files"); o.status == 0 {
		t.Error("the job succeeded")
	}
	source, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	marked, breaches := regexp.MustCompile(`^ +(MPI_\w+)\(.*; +/\* (.*) \*/$`), 0
	for i, line := range strings.Split(string(source), "\n") {
		if m := marked.FindStringSubmatch(line); m != nil {
			want := fmt.Sprintf(`in %s at \S*breaches\.c:%d: .*%s`, m[1], i+1, regexp.QuoteMeta(m[2]))
			if breaches++; !regexp.MustCompile(want).MatchString(o.stderr) {
				t.Errorf("no match for %q", want)
			}
		}
	}
	if t.Failed() || breaches < 20 {
		t.Errorf("%d breaches give\n%s", breaches, o.stderr)
	}
}

func TestFreedHandlesLingerUnlessChecked(t *testing.T) {
	program := build(t, "testdata/freed.c")
	wantIn(t, run(t, program), "a_communicators_group_lasts")
	wantIn(t, attempt(t, "env", "NAVETTE_CHECK=true", program, "fatal").stderr, "MPI_Type_size", "has been freed")
}

func TestConversionFunctionsRunOnTheProgramsThread(t *testing.T) {
	run(t, prefix+"/bin/mpiexec", "-n", "3", build(t, "testdata/converter_thread.c"), t.TempDir()+"/data")
}

func TestAbortSparesOtherRanksOnlyInAJobThatOutlivesThem(t *testing.T) {
	program, mpiexec := build(t, "testdata/abort_group.c"), prefix+"/bin/mpiexec"
	o := attempt(t, mpiexec, "--survive", "-n", "4", program)
	if o.status != 0 || o.stdout != strings.Repeat("the survivors add up to 2\n", 2) {
		t.Errorf("status %d, with\n%s%s", o.status, o.stdout, o.stderr)
	}
	wantIn(t, o.stderr, "called MPI_Abort with code 8", "was aborted by rank 1")
	for _, command := range [][]string{{mpiexec, "-n", "4", program}, {mpiexec, "--survive", "-n", "4", program, "all"}} {
		if o := attempt(t, command...); o.status != 8 || o.stdout != "" {
			t.Errorf("%q: status %d, with\n%s%s", command, o.status, o.stdout, o.stderr)
		}
	}
}
