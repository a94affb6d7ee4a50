//go:build ctests

package capi

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
)

func TestPeruse(t *testing.T) {
	program := build(t, "testdata/peruse.c")
	for _, transport := range []string{"shm", "tcp"} {
		wantIn(t, run(t, prefix+"/bin/mpiexec", "-n", "2", "--transport", transport, "--interfaces", "lo", program), "communicating_callback")
	}
	o := attempt(t, prefix+"/bin/mpiexec", "-n", "2", program, "7")
	if wantIn(t, o.stderr, "on PERUSE_COMM_REQ_ACTIVATE it returned 7"); o.status == 0 {
		t.Error("the job succeeded though a callback failed")
	}
}

func TestToolInterface(t *testing.T) {
	wantIn(t, run(t, prefix+"/bin/mpiexec", "-n", "2", build(t, "testdata/tools.c")), "categories")
}

func TestATraceOfCTiesAWaitToItsCollective(t *testing.T) {
	dir := t.TempDir()
	run(t, prefix+"/bin/mpiexec", "-n", "4", "--trace", dir, build(t, "testdata/planted.c"))
	loaded, err := analyze.Load(dir, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	halos, flows := 0, map[[2]int32]int64{}
	for _, p := range loaded.Parts {
		if c := loaded.Collectives[p.Collective]; c.Kind == format.NeighborAlltoall && len(c.Parts) == 4 && p.Noticer != analyze.None &&
			loaded.Sites[loaded.Ranks[p.Rank].Calls[p.Noticer].Site].Name == "MPI_Wait" {
			halos++
		}
	}
	loaded.Flows(func(f analyze.Flow) {
		if !f.Internal {
			flows[[2]int32{f.From, f.To}] += f.Count * f.Bytes
		}
	})
	if halos != 20 || len(flows) != 9 || flows[[2]int32{3, 0}] != 40 {
		t.Errorf("%d parts are whole; the flows are %v", halos, flows)
	}
}

func TestATraceOfCHasItsAtomicsAndOutlivesACrash(t *testing.T) {
	dir := t.TempDir()
	wantIn(t, attempt(t, prefix+"/bin/mpiexec", "-n", "2", "--trace", dir, build(t, "testdata/traced_atomics.c")).stderr, "rank 1: aborted")
	loaded, err := analyze.Load(dir, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var from [2]int64
	loaded.Flows(func(f analyze.Flow) {
		if !f.Internal {
			from[f.From] += f.Count * f.Bytes
		}
	})
	if want := [2]int64{8 + 4 + 80 + 160, 8 + 4}; from != want || !loaded.Ranks[1].Incomplete {
		t.Errorf("the ranks sent %v bytes, want %v; %q", from, want, loaded.Warnings)
	}
}

func TestATraceOfCHasLinesOrElseSymbols(t *testing.T) {
	const calls = `^swap %s peer -1 bytes 0; MPI_Sendrecv_replace %s peer 0 bytes 12; end; end; MPI_Allreduce %s peer -1 bytes 8; end; $`
	const symbol = `main\+0x[0-9a-f]+ in \S+/program:0`
	for flag, want := range map[string]string{
		"-g":  fmt.Sprintf(calls, `\S*traced.c:7`, `\S*traced.c:8`, `\S*traced.c:12`),
		"-g0": fmt.Sprintf(calls, symbol, symbol, symbol),
	} {
		dir := t.TempDir()
		run(t, prefix+"/bin/mpicc", "-O2", flag, "testdata/traced.c", "-o", dir+"/program")
		run(t, prefix+"/bin/mpiexec", "-n", "1", "--trace", dir, dir+"/program")
		file, err := os.Open(filepath.Join(dir, "rank-0.nvtrace"))
		if err != nil {
			t.Fatal(err)
		}
		reader, err := format.NewReader(file)
		got := ""
		for r := new(format.Record); err == nil && reader.Next(r) == nil; {
			switch r.Kind {
			case format.Enter:
				s := reader.Sites[r.Site]
				got += fmt.Sprintf("%s %s:%d peer %d bytes %d; ", s.Name, s.File, s.Line, r.Peer, r.Bytes)
			case format.Leave:
				got += "end; "
			}
		}
		if file.Close(); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("with %s the trace has %q, want %q; %v", flag, got, want, err)
		}
	}
}
