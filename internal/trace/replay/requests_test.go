package replay_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
	"github.com/navette-mpi/navette/internal/trace/replay"
	"github.com/navette-mpi/navette/internal/trace/tracetest"
	"github.com/navette-mpi/navette/mpi"
)

// Each word is a call of rank 0, or work. A transfer to rank 3 takes as long as that work on the model, and no time in the trace.
func TestRequestsWithoutEventsHoldUpTheCallsThatEndThem(t *testing.T) {
	const bytes, turn = 1e6, 10 * ms
	for program, turns := range map[string]time.Duration{
		"Rget Wait work":                                2,
		"Rget Test work":                                2,
		"Rget Test Test Test work":                      2,
		"Rput Request_get_status work":                  2,
		"Rget Test work Test work":                      2,
		"Rget Iprobe work Wait":                         1,
		"Get Wait work Win_flush":                       1,
		"Rget work Rget Wait work Wait":                 2,
		"Rget Rget Testall Testall work":                3,
		"Rget Rget Test Test work":                      3,
		"Rget Waitall+message work":                     2,
		"Rget Waitall+message work Wait":                1,
		"Bsend work":                                    1,
		"Bsend Buffer_detach work":                      2,
		"Start Session_flush_buffer work":               2,
		"Bsend Buffer_iflush work Test work":            2,
		"Bsend Buffer_iflush Wait work":                 2,
		"Buffer_iflush Bsend Wait work Buffer_flush":    1,
		"Rget Win_flush Rget Wait work Wait Win_unlock": 3,
	} {
		job := tracetest.New(t, tracetest.Config{Ranks: 4})
		r, peer := job.Ranks[0], job.Ranks[3]
		for word := range strings.FieldsSeq(program) {
			switch name, class := "MPI_"+word, format.Wait; {
			case word == "work":
				r.Compute(word, turn)
			case word == "Rget", word == "Rput", word == "Get", strings.HasPrefix(word, "Win"):
				r.Access(name, 1, 3, bytes)
			case word == "Bsend", word == "Start":
				r.Now += us
				m, request := r.Offer(name, map[string]format.Class{"Bsend": format.Send, "Start": format.Start}[word], 1, 3, 0, bytes)
				r.Finish(m, request)
				peer.Recv(2, m)
			case word == "Waitall+message":
				m := job.Ranks[1].Send(1, 0, 0, 8)
				request, span := r.Irecv(2, m), r.Enter("MPI_Waitall", format.Wait, 3, analyze.None, analyze.None)
				r.Deliver(m, request)
				r.Notice(request)
				r.Leave(span)
			default:
				if strings.HasPrefix(word, "Test") || slices.Contains([]string{"Request_get_status", "Iprobe", "Buffer_iflush"}, word) {
					class = format.Test
				}
				r.Leave(r.Enter(name, class, 1, analyze.None, analyze.None))
			}
		}
		if got := must(must(replay.Compile(job.Load())).Play(twoSites(4, ""), 1)).Duration; got.Round(turn/2) != turns*turn {
			t.Errorf("%s takes %v, want %v", program, got, turns*turn)
		}
	}
}

func TestAccessesThatFetchAreTrafficAndArePredicted(t *testing.T) {
	program := func(world *mpi.Comm) (err error) {
		w, some := must(world.WinCreate(make([]int64, 1<<17))), make([]int64, 1<<17)
		if world.Rank() == 0 {
			err = errors.Join(w.LockAll(), w.GetAccumulate(nil, some, 7, 0, mpi.NoOp), w.Flush(7))
			for range 20 {
				err = errors.Join(err, only(w.FetchAndOp(1, 7, 0, mpi.Sum)), only(w.CompareAndSwap(0, 1, 7, 0)))
			}
			err = errors.Join(err, w.UnlockAll())
		}
		return errors.Join(err, w.Free())
	}
	predicts(t, 0.1, program)
	trace, _ := traced(t, oneHost(8), program)
	var from [8]int64
	trace.Flows(func(f analyze.Flow) {
		if !f.Internal {
			from[f.From] += f.Count * f.Bytes
		}
	})
	if want := [8]int64{0: 320, 7: 320 + 1<<20}; from != want {
		t.Errorf("the ranks sent %v bytes, want %v", from, want)
	}
}

func TestADeadlockIsToldInTheProgramsTerms(t *testing.T) {
	job := tracetest.New(t, tracetest.Config{Ranks: 2})
	r := job.Ranks
	a, b := r[0].SendUntil(7, 1, 0, 1<<20, ms), r[1].SendUntil(7, 0, 0, 1<<20, ms)
	r[1].Recv(8, a)
	r[0].Recv(8, b)
	loaded := job.Load()
	for i := range loaded.Messages {
		loaded.Messages[i].Synchronous = true
	}
	_, err := must(replay.Compile(loaded)).Play(must(machine.New(machine.Flat("pair", 2, 1), "", 2)), 1)
	const want = "the trace cannot be replayed on pair: deadlock: every rank waits, and no message is on its way; it ends with ranks 0-1 in Send at main.go:7"
	if err == nil || err.Error() != want {
		t.Error(err)
	}
}
