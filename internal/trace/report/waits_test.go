package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
	"github.com/navette-mpi/navette/internal/trace/replay"
	"github.com/navette-mpi/navette/internal/trace/tracetest"
)

const (
	us   = time.Microsecond
	late = 5 * ms
	none = analyze.None
)

// A poller has a rank poll at line 3, for a message that is sent late.
type poller func(r *tracetest.Rank, m *tracetest.Message, poll func(name string, class format.Class))

func requesting(name string, class format.Class, notices bool) poller {
	return func(r *tracetest.Rank, m *tracetest.Message, poll func(string, format.Class)) {
		request := r.Irecv(2, m)
		poll(name, class)
		span := r.Enter(name, class, 3, none, none)
		if r.Deliver(m, request); notices {
			r.Notice(request)
		}
		r.Leave(span)
	}
}

func probing(name string, matches bool) poller {
	return func(r *tracetest.Rank, m *tracetest.Message, poll func(string, format.Class)) {
		poll(name, format.Test)
		span := r.Enter(name, format.Test, 3, none, none)
		if r.Queue(m); matches {
			r.Remove(m)
			r.Leave(span)
			r.Mrecv(4, m)
		} else {
			r.Leave(span)
			r.Recv(4, m)
		}
	}
}

func TestPollingIsWaitingAndComputingBetweenTestsIsNot(t *testing.T) {
	type poll = func(gap, until time.Duration)
	paces := map[string]struct {
		run           func(r *tracetest.Rank, poll poll)
		waited, waits int // milliseconds, and times
	}{
		"spinning":  {func(_ *tracetest.Rank, poll poll) { poll(us, late) }, 5, 1},
		"computing": {func(_ *tracetest.Rank, poll poll) { poll(50*us, late) }, 0, 0},
		"interrupted": {func(r *tracetest.Rank, poll poll) {
			poll(us, 3*ms)
			r.Now += ms
			poll(us, late)
		}, 5, 1},
		"computing, and then spinning": {func(_ *tracetest.Rank, poll poll) { poll(50*us, 3*ms); poll(us, late) }, 2, 1},
		"computing between spins": {func(r *tracetest.Rank, poll poll) {
			poll(us, ms)
			r.Now += 2 * ms
			poll(us, late)
		}, 3, 2},
		"testing many between pieces of work": {func(r *tracetest.Rank, poll poll) {
			for ; r.Now < late; r.Now += 100 * us {
				poll(us, r.Now+26*us)
			}
		}, 0, 0},
	}
	for form, poller := range map[string]poller{
		"Test": requesting("MPI_Test", format.Test, true), "Request_get_status": requesting("MPI_Request_get_status", format.Test, true),
		"Win_test": requesting("MPI_Win_test", format.OneSided, true), "Win.Test": requesting("Win.Test", format.OneSided, true),
		"Parrived": requesting("Parrived", format.Test, false), "Iprobe": probing("Iprobe", false), "Improbe": probing("MPI_Improbe", true),
	} {
		for name, pace := range paces {
			t.Run(form+"/"+name, func(t *testing.T) {
				job := tracetest.New(t, tracetest.Config{Ranks: 2})
				r, sender := job.Ranks[0], job.Ranks[1]
				sender.Internal = strings.HasPrefix(form, "Win")
				sender.Compute("solve", late)
				poller(r, sender.Send(1, 0, 0, 8), func(name string, class format.Class) {
					pace.run(r, func(gap, until time.Duration) { r.Poll(name, class, 3, gap, until) })
				})
				r.Compute("rest", ms)
				loaded := job.Load()
				got, want := New(loaded), time.Duration(pace.waited)*ms
				waits, crosses := 0, slices.ContainsFunc(got.path, func(l leg) bool { return l.rank == 1 })
				for _, f := range got.Findings {
					if f.Where.Line == 3 && f.Cause.Line == 1 && f.Lost.Round(ms) == want {
						waits += int(f.Count)
					}
				}
				if waits != pace.waits || len(got.Findings) != min(waits, 1) || crosses != (waits > 0) || got.Ranks[0].Waiting.Round(ms) != want {
					t.Errorf("%d waits of %v in %q; the path is %v", waits, got.Ranks[0].Waiting, brief(got.Findings), got.path)
				}
				script, err := replay.Compile(loaded)
				if err != nil {
					t.Fatal(err)
				}
				ideal, err := script.Ideal()
				if err != nil {
					t.Fatal(err)
				}
				if computed := got.Ranks[0].Traced - got.Ranks[0].InCalls; ideal.Computing[0] != computed || ideal.Duration.Round(ms) != late+ms {
					t.Errorf("the report has %v of computing, and the replay %+v", computed, ideal)
				}
			})
		}
	}
}

func TestAWaitForAFilesBackgroundCollectiveNamesTheLateCall(t *testing.T) {
	for _, c := range []struct {
		start, end string
		class      format.Class
	}{
		{"MPI_File_iwrite_at_all", "MPI_Wait", format.Wait},
		{"File.IreadAll", "Test", format.Test},
		{"MPI_File_write_all_begin", "MPI_File_write_all_end", format.FileAccess},
	} {
		job := tracetest.New(t, tracetest.Config{Ranks: 2})
		job.Ranks[1].Compute("solve", late)
		for rank, r := range job.Ranks {
			r.Leave(r.Enter(c.start, format.FileAccess, 1, none, none))
			part := r.Writer.StartPart(r.Now, &format.Part{
				Operation: format.Allgather, Blocking: true, Internal: true, Rank: rank, RemoteLeader: none, Size: 2, Member: rank,
			})
			if c.class == format.Test {
				r.Poll(c.end, c.class, 2, us, late+5*us)
			}
			span := r.Enter(c.end, c.class, 2, none, none)
			r.Now = late + 10*us
			r.Writer.CompletePart(r.Now, part)
			r.Leave(span)
		}
		if got, want := brief(New(job.Load()).Findings), []string{"collective-imbalance 5ms: [0] at 2, [1] at 1"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", c.start, got, want)
		}
	}
}

func TestOnlyAFlushWaitsForTheReceiverOfABufferedSend(t *testing.T) {
	for name, want := range map[string][]string{"MPI_Wait": nil, "MPI_Buffer_detach": {"late-receiver 5ms: [0] at 3, [1] at 2"}} {
		job := tracetest.New(t, tracetest.Config{Ranks: 2})
		r := job.Ranks
		m, request := r[0].Offer("MPI_Bsend", format.Send, 1, 1, 0, 1<<20)
		span := r[0].Enter(name, format.Wait, 3, none, none)
		r[0].Now = late + us
		if r[0].Finish(m, request); want != nil {
			r[0].Notice(request)
		}
		r[0].Leave(span)
		r[1].Queue(m)
		r[1].Now = late
		r[1].Recv(2, m)
		if got := brief(New(job.Load()).Findings); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestATraceCutBeforeAnyCallGivesNoFigures(t *testing.T) {
	job := tracetest.New(t, tracetest.Config{Ranks: 2})
	defer job.Close()
	loaded, err := analyze.Load(job.Dir, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r := New(loaded)
	err = r.Replay(replay.Options{})
	if text := written(t, r.WriteText); err == nil || !strings.HasSuffix(text, "It holds no call of ranks 0-1.\n\nThere is nothing to report.\n") {
		t.Errorf("%v:\n%s", err, text)
	}
}
