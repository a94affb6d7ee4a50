package replay_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/engine/modelled"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/sim/modelfile"
	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
	"github.com/navette-mpi/navette/internal/trace/record"
	"github.com/navette-mpi/navette/internal/trace/replay"
	"github.com/navette-mpi/navette/internal/trace/tracetest"
	"github.com/navette-mpi/navette/mpi"
)

const us, ms = time.Microsecond, time.Millisecond

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func oneHost(ranks int) *machine.Machine {
	d := machine.Flat("host", 1, ranks)
	d.SendOverhead, d.ReceiveOverhead, d.Memory.Bandwidth = 50*machine.Nanosecond, 50*machine.Nanosecond, 20e9
	return must(machine.New(d, "", ranks))
}

func twoSites(ranks int, mapping string) *machine.Machine {
	d := machine.Flat("sites", ranks/4, 2)
	d.SendOverhead, d.ReceiveOverhead, d.EagerLimit = 300*machine.Nanosecond, 300*machine.Nanosecond, 8<<10
	d.Injection = machine.Wire{Latency: 5000 * machine.Nanosecond, Bandwidth: 1e9}
	d.Sites = &machine.Sites{Nodes: []int{ranks / 4, ranks / 4}, Link: machine.Wire{Latency: 100_000 * machine.Nanosecond, Bandwidth: 100e6}}
	return must(machine.New(d, mapping, ranks))
}

// traced runs a program on a model.
func traced(t *testing.T, m *machine.Machine, program func(*mpi.Comm) error) (trace *analyze.Trace, took time.Duration) {
	dir := t.TempDir()
	world := must(placement.New(1, []placement.Block{{Processes: 1, RanksPerProcess: m.Ranks()}}, []placement.Host{{Name: "localhost"}}))
	config := engine.Config{Map: world, Self: world.Process(0), Settings: must(settings.Parse(map[string]string{settings.Trace.Name: dir}))}
	failure := modelled.PutOn(m, &config)
	record.Arrange(&config)
	p := must(engine.Start(config))
	took, err := modelled.Simulate(p, func(r *engine.Rank) {
		err := program(comm.Wrap(comm.World(r)).(*mpi.Comm))
		failure = errors.Join(failure, err, r.Finalize())
	}, func(string) {})
	if err = errors.Join(failure, err); err != nil {
		t.Fatal(err)
	}
	record.Of(p).Finish()
	return must(analyze.Load(dir, analyze.Options{})), must(took, p.Close())
}

func only[T any](_ T, err error) error { return err }

func around(c *mpi.Comm) (before, after int) {
	return (c.Rank() + c.Size() - 1) % c.Size(), (c.Rank() + 1) % c.Size()
}

func room(n int) []byte { return make([]byte, n) }

// uneven gives each rank a block of its own size.
func uneven(c *mpi.Comm, n int) (all mpi.Parts[byte], own []byte) {
	for rank := range c.Size() {
		all.Counts = append(all.Counts, n*(rank%3))
	}
	all.Data = room(2 * n * c.Size())
	return all, room(all.Counts[c.Rank()])
}

// patterns communicate blocks of n bytes.
var patterns = map[string]func(c *mpi.Comm, n int) error{
	"sendrecv": func(c *mpi.Comm, n int) error {
		before, after := around(c)
		return only(c.Sendrecv(room(n), after, 0, room(n), before, 0))
	},
	"overlapped wildcard": func(c *mpi.Comm, n int) error {
		_, after := around(c)
		requests := []mpi.Request{c.Irecv(room(n), mpi.AnySource, mpi.AnyTag), c.Isend(room(n), after, c.Rank())}
		c.Charge(300 * us)
		return mpi.Waitall(requests...)
	},
	"synchronous chain": func(c *mpi.Comm, n int) (err error) {
		before, after := around(c)
		if c.Rank() > 0 {
			err = only(c.Probe(before, 1))
			c.Charge(20 * us)
			err = errors.Join(err, only(c.Recv(room(n), before, 1)))
		}
		if after > 0 {
			err = errors.Join(err, c.Ssend(room(n), after, 1))
		}
		return err
	},
	"polling": func(c *mpi.Comm, n int) (err error) {
		before, after := around(c)
		requests := []mpi.Request{c.Irecv(room(n), before, 2), c.Isend(room(n), after, 2)}
		for done := false; !done && err == nil; {
			done, err = mpi.Testall(requests...)
		}
		return err
	},
	"probing": func(c *mpi.Comm, n int) (err error) {
		before, after := around(c)
		request := c.Isend(room(n), after, 3)
		for found := false; !found && err == nil; {
			found, _, err = c.Iprobe(before, 3)
		}
		c.Charge(20 * us)
		return errors.Join(err, only(c.Recv(room(n), before, 3)), mpi.Waitall(request))
	},
	"barrier":   func(c *mpi.Comm, _ int) error { return c.Barrier() },
	"bcast":     func(c *mpi.Comm, n int) error { return c.Bcast(room(n), c.Size()-1) },
	"allreduce": func(c *mpi.Comm, n int) error { return c.Allreduce(room(n), room(n), mpi.Max) },
	"scan":      func(c *mpi.Comm, n int) error { return c.Scan(room(n), room(n), mpi.Max) },
	"gather":    func(c *mpi.Comm, n int) error { return c.Gather(room(n), room(n*c.Size()), 1) },
	"scatter":   func(c *mpi.Comm, n int) error { return c.Scatter(room(n*c.Size()), room(n), 1) },
	"alltoall":  func(c *mpi.Comm, n int) error { return c.Alltoall(room(n*c.Size()), room(n*c.Size())) },
	"iallreduce": func(c *mpi.Comm, n int) error {
		request := c.Iallreduce(room(n), room(n), mpi.Max)
		c.Charge(200 * us)
		return mpi.Waitall(request)
	},
	"allgatherv": func(c *mpi.Comm, n int) error {
		all, own := uneven(c, n)
		return c.Allgatherv(own, all)
	},
	"scatterv": func(c *mpi.Comm, n int) error {
		all, own := uneven(c, n)
		return c.Scatterv(all, own, 0)
	},
	"reduce-scatter": func(c *mpi.Comm, n int) error {
		return c.ReduceScatterBlock(room(n*c.Size()), room(n), mpi.Max)
	},
	"alltoallv": func(c *mpi.Comm, n int) error {
		out, own := uneven(c, n)
		return c.Alltoallv(out, mpi.Parts[byte]{Data: room(len(own) * c.Size()), Counts: slices.Repeat([]int{len(own)}, c.Size())})
	},
	"neighbours": func(c *mpi.Comm, n int) error {
		return must(c.CartCreate([]int{c.Size()}, []bool{true})).NeighborAlltoall(room(2*n), room(2*n))
	},
	"sparse": func(c *mpi.Comm, n int) error {
		_, after := around(c)
		return only(c.SparseExchange(map[int][]byte{after: room(n)}))
	},
	"window": func(c *mpi.Comm, n int) error {
		before, after := around(c)
		w := must(c.WinCreate(room(2 * n)))
		return errors.Join(w.Fence(), w.Put(room(n), after, 0), w.Get(room(n), before, n), w.Fence(), w.Free())
	},
}

// predicts checks a trace from one host against the same program on two sites.
func predicts(t *testing.T, tolerance float64, program func(*mpi.Comm) error) {
	const ranks = 8
	trace, _ := traced(t, oneHost(ranks), program)
	_, want := traced(t, twoSites(ranks, ""), program)
	got := must(must(replay.Compile(trace)).Play(twoSites(ranks, ""), 1)).Duration
	if float64((got - want).Abs()) > tolerance*float64(want) {
		t.Errorf("predicted %v, and it takes %v", got, want)
	}
}

func TestEachPatternIsPredictedOnAnotherMachine(t *testing.T) {
	for name, pattern := range patterns {
		t.Run(name, func(t *testing.T) {
			tolerance := max(0.01, map[string]float64{"sparse": 0.1, "window": 0.1}[name]) // whose protocols the replay imitates
			for _, n := range []int{64, 70_000} {
				predicts(t, tolerance, func(world *mpi.Comm) (err error) {
					for round := 0; round < 2 && err == nil; round++ {
						world.Charge(time.Duration((world.Rank()+round)%4) * 50 * us)
						err = pattern(world, n)
					}
					return errors.Join(err, world.Barrier())
				})
			}
		})
	}
}

func TestRandomProgramsOnRowsAndColumnsArePredicted(t *testing.T) {
	var names []string
	for name := range patterns {
		if name != "sparse" && name != "window" && name != "overlapped wildcard" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for seed := range uint64(4) {
		predicts(t, 0.03, func(world *mpi.Comm) (err error) {
			common, own := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, uint64(1+world.Rank())))
			comms := []*mpi.Comm{world, must(world.Split(world.Rank()%2, -world.Rank())), must(world.Split(world.Rank()/4, 0))}
			for round := 0; round < 25 && err == nil; round++ {
				world.Charge(time.Duration(own.IntN(200)) * us)
				err = patterns[names[common.IntN(len(names))]](comms[common.IntN(len(comms))], 1<<common.IntN(17))
			}
			return errors.Join(err, world.Barrier())
		})
	}
}

func TestAnIdealNetworkLeavesComputingAndItsDependencies(t *testing.T) {
	trace, _ := traced(t, twoSites(4, ""), func(world *mpi.Comm) error {
		before, after := around(world)
		if world.Rank() > 0 {
			must(world.Recv(room(1<<20), before, 0))
		}
		if world.Charge(ms); after > 0 {
			must(0, world.Send(room(1<<20), after, 0))
		}
		return world.Barrier()
	})
	got := must(must(replay.Compile(trace)).Ideal())
	if got.Duration.Round(10*us) != 4*ms || got.Computing[2].Round(10*us) != ms || len(got.Unmodelled) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAMessageToOneselfTakesAsLongAsItDid(t *testing.T) {
	trace, took := traced(t, oneHost(1), func(world *mpi.Comm) error { return patterns["sendrecv"](world, 1<<20) })
	if got := must(must(replay.Compile(trace)).Ideal()).Duration; took < 50*us || (got-took).Abs() > us {
		t.Errorf("predicted %v, and it took %v", got, took)
	}
}

func TestABufferedSendDoesNotWaitForItsReceive(t *testing.T) {
	predicts(t, 0.02, func(world *mpi.Comm) error {
		world.BufferAttach(1 << 21)
		before, after := around(world)
		return errors.Join(world.Bsend(room(1<<20), after, 0), world.Barrier(), only(world.Recv(room(1<<20), before, 0)), world.Barrier())
	})
}

func TestABufferedSendOverlapsComputingThoughItsReceiveIsPosted(t *testing.T) {
	for name, send := range map[string]func(*mpi.Comm, []byte, int) error{
		"Bsend":  func(c *mpi.Comm, data []byte, to int) error { return c.Bsend(data, to, 0) },
		"Ibsend": func(c *mpi.Comm, data []byte, to int) error { return mpi.Waitall(c.Ibsend(data, to, 0)) },
		"BsendInit": func(c *mpi.Comm, data []byte, to int) error {
			p := must(c.BsendInit(data, to, 0))
			return errors.Join(p.Start(), only(p.Wait()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			predicts(t, 0.02, func(world *mpi.Comm) (err error) {
				for range 4 {
					if world.Rank() == 0 {
						world.Charge(ms)
						err = errors.Join(err, send(world, room(1<<20), 7))
					} else if world.Rank() == 7 {
						err = errors.Join(err, only(world.Recv(room(1<<20), 0, 0)))
					}
				}
				if world.Rank() == 0 {
					world.Charge(50 * ms)
				}
				return errors.Join(err, world.Barrier())
			})
		})
	}
}

func TestCancelledSendsAreLeftOut(t *testing.T) {
	for _, n := range []int{0, 8, 1 << 20} {
		program := func(world *mpi.Comm) error {
			before, after := around(world)
			request := world.Issend(room(n), after, 0)
			request.Cancel()
			err := errors.Join(mpi.Waitall(request), world.Barrier())
			world.Charge(time.Duration(world.Rank()) * ms)
			return errors.Join(err, only(world.Sendrecv(room(800), after, 0, room(800), before, 0)), world.Barrier())
		}
		predicts(t, 0.1, program)
		trace, _ := traced(t, twoSites(4, ""), program)
		for _, m := range trace.Messages {
			if !m.Internal && (m.Cancelled != (m.Bytes == int64(n)) || m.Cancelled == m.Whole()) {
				t.Errorf("%+v", m)
			}
		}
	}
}

func TestAdviceGathersAScatteredRingAndWhatIfsScale(t *testing.T) {
	trace, _ := traced(t, oneHost(16), func(world *mpi.Comm) error { return patterns["sendrecv"](world, 1<<20) })
	o := must(must(replay.Compile(trace)).Explore(replay.Options{Machine: twoSites(16, "CNT"), WhatIfs: []replay.WhatIf{must(replay.ParseWhatIf("Bandwidth = 2x"))}}))
	if ratio := float64(o.Predicted) / float64(o.Scenarios[0].Predicted); ratio < 1.95 || ratio > 2 {
		t.Errorf("twice the bandwidth gives %v for %v", o.Scenarios[0], o.Predicted)
	}
	if a := o.Advice; a == nil || a.Before.BetweenSites != 16<<20 || a.After.BetweenSites != 2<<20 || a.Predicted > o.Predicted/7 {
		t.Errorf("the advice for %v is %+v", o.Predicted, a)
	}
}

func TestAdviceFoldsAGridOntoATorus(t *testing.T) {
	trace, _ := traced(t, oneHost(128), func(world *mpi.Comm) error {
		const edge = 32 << 10
		return must(world.CartCreate([]int{8, 16}, []bool{true, true})).NeighborAlltoall(room(4*edge), room(4*edge))
	})
	bgp := must(modelfile.Load("bgp"))
	script, scattered := must(replay.Compile(trace)), rand.New(rand.NewPCG(1, 1)).Perm(128)
	for rank := range scattered {
		scattered[rank] /= bgp.Cores
	}
	o := must(script.Explore(replay.Options{Machine: must(machine.NewPlaced(bgp, scattered)), WhatIfs: []replay.WhatIf{}}))
	if o.Advice == nil || o.Advice.Predicted > o.Predicted/2 {
		t.Fatalf("the advice for %v is %+v", o.Predicted, o.Advice)
	}
	if again := must(script.Play(must(machine.NewPlaced(bgp, o.Advice.Hosts)), 1)); again.Duration != o.Advice.Predicted {
		t.Errorf("the advised hosts give %v, and %v was promised", again.Duration, o.Advice.Predicted)
	}
}

func TestABadWhatIfIsRefused(t *testing.T) {
	for _, text := range []string{"", "speed=2", "bandwidth", "bandwidth=10Gb/s", "latency=0", "latency=NaN", "latency=0,5"} {
		if w, err := replay.ParseWhatIf(text); err == nil {
			t.Errorf("%q gave %v", text, w)
		}
	}
}

func expectSaid(t *testing.T, sentences []string, texts ...string) {
	for _, text := range texts {
		if !strings.Contains(strings.Join(sentences, "\n"), text) {
			t.Errorf("%q lack %q", sentences, text)
		}
	}
}

func TestATraceThatLacksARankIsReplayedAsFarAsItGoes(t *testing.T) {
	job := tracetest.New(t, tracetest.Config{Ranks: 4})
	job.Ring(5, func(int, int) time.Duration { return ms })
	job.Close()
	must(0, os.Remove(filepath.Join(job.Dir, "rank-2"+format.Extension)))
	o := must(must(replay.Compile(must(analyze.Load(job.Dir, analyze.Options{})))).Explore(replay.Options{}))
	if o.Predicted.Round(100*us) != 5*ms {
		t.Errorf("predicted %v", o.Predicted)
	}
	expectSaid(t, o.Unmodelled, "incomplete", "10 messages are left out")
}

func TestTimeInAFileStaysAndIsOwnedUpTo(t *testing.T) {
	job := tracetest.New(t, tracetest.Config{Ranks: 1})
	r := job.Ranks[0]
	span := r.Enter("MPI_File_write", format.FileAccess, 1, analyze.None, analyze.None)
	r.Now += 3 * ms
	r.Leave(span)
	r.Compute("solve", ms)
	got := must(must(replay.Compile(job.Load())).Ideal())
	if got.Duration.Round(10*us) != 4*ms || got.Computing[0] != ms {
		t.Errorf("got %+v", got)
	}
	expectSaid(t, got.Unmodelled, "75.0% of the ranks' time stays as traced", "MPI_File_write")
}

// The trace is of four ranks that sleep, and then exchange and make collectives on the world and on its halves.
func TestFormat1IsReplayed(t *testing.T) {
	trace := must(analyze.Load("testdata/format1", analyze.Options{}))
	script := must(replay.Compile(trace))
	near, far := must(script.Play(oneHost(4), 1)), must(script.Play(twoSites(4, ""), 1))
	if (near.Duration-trace.Duration).Abs() > trace.Duration/10 || far.Duration < near.Duration+ms {
		t.Errorf("a run of %v is predicted to take %v on one host and %v on two sites", trace.Duration, near.Duration, far.Duration)
	}
}
