//go:build ctests

package capi

import (
	"regexp"
	"strings"
	"testing"
)

// wantFindings runs a program on two ranks with --check. In a pattern, @ stands for its source file.
func wantFindings(t *testing.T, name string, runs map[string][]string) {
	program := t.TempDir() + "/program"
	run(t, prefix+"/bin/mpicc", "-g", "-Wall", "-Wextra", "-Werror", "testdata/"+name, "-o", program, "-pthread")
	for argument, wants := range runs {
		o := attempt(t, prefix+"/bin/mpiexec", "-n", "2", "--check", "--deadlock-after", "100ms", program, argument, program+".data")
		if (o.status == 0) != (len(wants) == 0) {
			t.Errorf("%s: status %d, with\n%s", argument, o.status, o.stderr)
		}
		for _, want := range wants {
			if !regexp.MustCompile(strings.ReplaceAll(want, "@", `\S*`+name+":")).MatchString(o.stderr) {
				t.Errorf("%s: no match for %q in\n%s", argument, want, o.stderr)
			}
		}
	}
}

func TestCheckNamesTheLinesOfC(t *testing.T) {
	wantFindings(t, "mistakes.c", map[string][]string{"": {
		`the operator .*\n  rank 0, in MPI_Allreduce at @10, names MPI_SUM\n  rank 1, in MPI_Allreduce at @10, names MPI_MAX`,
		`types .* differ\n  rank 0, in MPI_Isend at @12, sends 1 int32_t\n  rank 1, in MPI_Recv at @17, expects 1 float\n`,
		`changed in flight\n  rank 0, in MPI_Isend at @12, .*\n  rank 0, in MPI_Wait at @14, `,
		`never received\n  rank 0, in MPI_Send at @15, .*\n  rank 1, in MPI_Finalize at @20, `,
		`left at the end\n  rank 1, in MPI_Irecv at @18, .*\n  rank 1, in MPI_Finalize at @20, `,
	}})
}

func TestCheckCoversWindowsFilesAndThreadsOfC(t *testing.T) {
	wantFindings(t, "misuse.c", map[string][]string{
		"window": {
			`window conflict\n  rank 0, in MPI_Put at @14, writes bytes 4 to 7 of rank 0's memory\n  rank 1, in MPI_Put at @14, writes them in the same epoch`,
			`changed in flight\n  rank ., in MPI_Put at @14, .*\n  rank ., in MPI_Win_fence at @16, `,
			`assertions of a fence\n  rank 0, .* neither .*\n  rank 1, in MPI_Win_fence at @16, asserts MPI_MODE_NOSUCCEED`,
			`window conflict\n  rank 0, in MPI_Fetch_and_op at @19, .*\n  rank 0, in MPI_Get at @20, reads them before the first is flushed`,
			`never completed\n  rank 0, in MPI_Get at @22, .*\n  rank 0, in MPI_Finalize at @96, `,
		},
		"file": {
			`file conflict\n  rank 0, in MPI_File_write_at at @28, writes bytes 0 to 3 of .*data\n  rank 1, in MPI_File_read_at at @30, reads them`,
			`in MPI_File_sync at @32: a split collective is under way`,
			`file is left open\n  rank ., in MPI_File_open at @27, `,
		},
		"funneled":   {`in MPI_Barrier at @40: at MPI_THREAD_FUNNELED only the thread`},
		"serialized": nil,
		"multiple":   {`rank 0, in MPI_Barrier at @40: another thread is in a collective`},
		"start":      {`in MPI_Ibarrier at @53: another thread is in a collective`},
		"finalize":   {`in MPI_Finalize at @46: only the thread that has initialized MPI may finalize`},
	})
}

func TestCheckFollowsEveryRequestOfCAndItsBuffer(t *testing.T) {
	var left, changed []string
	for call := range strings.FieldsSeq(`Rput Raccumulate Rget_accumulate Rget File_iwrite_at File_iread_at File_iwrite_at_all
		Isend Irecv Imrecv Start Ibsend Buffer_iflush Comm_idup Grequest_start`) {
		left = append(left, `left at the end\n  rank ., in MPI_`+call+` at @`)
	}
	for call, end := range map[string]string{
		"Rput": "Wait", "Raccumulate": "Wait", "Rget_accumulate": "Wait", "Fetch_and_op": "Win_flush", "Compare_and_swap": "Win_flush",
		"File_iwrite_at": "Wait", "File_iwrite_at_all": "Wait", "File_write_at_all_begin": "File_write_at_all_end",
	} {
		changed = append(changed, `changed in flight\n  rank 0, in MPI_`+call+` at @.*\n  rank 0, in MPI_`+end+` at @`)
	}
	wantFindings(t, "completion.c", map[string][]string{
		"right": nil, "right large": nil, "left": left, "left large": left, "changed": changed, "changed large": changed,
	})
}

func TestCheckLeavesCorrectProgramsOfCInPeace(t *testing.T) {
	for _, name := range []string{"windows", "files", "sessions"} {
		run(t, prefix+"/bin/mpiexec", "-n", "4", "--check", build(t, "testdata/"+name+".c"))
	}
}
