// Accesses that conflict are data races, by design.
//go:build !race

package mpitest_test

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/mpi"
)

type window = *mpi.Win[int32]

// onWindow makes a program with a window of 64 elements.
func onWindow(body func(world *mpi.Comm, w window) error) func(*mpi.Comm) error {
	return func(world *mpi.Comm) error {
		w, err := world.WinCreate(make([]int32, 64))
		if err != nil {
			return err
		}
		return errors.Join(body(world, w), w.Free())
	}
}

func fenced(body func(rank int, w window) error) func(*mpi.Comm) error {
	return onWindow(func(world *mpi.Comm, w window) error { return errors.Join(w.Fence(), body(world.Rank(), w), w.Fence()) })
}

// locked has rank 0 act, and then rank 1, under shared locks.
func locked(first, other func(w window) error) func(*mpi.Comm) error {
	return onWindow(func(world *mpi.Comm, w window) error {
		if world.Rank() == 0 {
			return errors.Join(w.LockAll(), first(w), world.Barrier(), world.Barrier(), w.UnlockAll())
		}
		return errors.Join(w.LockAll(), world.Barrier(), other(w), world.Barrier(), w.UnlockAll())
	})
}

func posted(world *mpi.Comm, w window, value int32, index int, asserts ...mpi.Assert) error {
	return errors.Join(w.Post(world.Group(), asserts...), w.Start(world.Group()), w.Put([]int32{value}, 1, index), w.Complete(), w.Wait())
}

func put(w window) error { return w.Put([]int32{1}, 1, 2) }
func get(w window) error { return w.Get([]int32{0}, 1, 2) }
func idle(window) error  { return nil }

func onFile(t *testing.T, body func(world *mpi.Comm, f *mpi.File) error) func(*mpi.Comm) error {
	path := filepath.Join(t.TempDir(), "data")
	return func(world *mpi.Comm) error {
		f, err := world.FileOpen(path, mpi.ModeCreate|mpi.ModeReadWrite)
		if err != nil {
			return err
		}
		return errors.Join(body(world, f), f.Close())
	}
}

// handOver has each rank write a word, and then read the other's.
func handOver(between func(world *mpi.Comm, f *mpi.File) error) func(*mpi.Comm, *mpi.File) error {
	return func(world *mpi.Comm, f *mpi.File) error {
		at := 4 * int64(world.Rank())
		return errors.Join(f.WriteAtAll([]int32{1}, at), between(world, f), second(f.IreadAt([]int32{0}, 4-at).Wait()))
	}
}

func barrier(world *mpi.Comm, _ *mpi.File) error { return world.Barrier() }

// changing changes a buffer between the start of an access and its wait.
func changing(start func(data []int32) mpi.Request) error {
	data := []int32{0}
	request := start(data)
	data[0]++
	return second(request.Wait())
}

// onDynamic has rank 0 attach one element, at index.
func onDynamic(body func(rank, index int, w window) error) func(*mpi.Comm) error {
	return func(world *mpi.Comm) error {
		w, err := world.WinCreateDynamic[int32]()
		if err != nil {
			return err
		}
		index, err := w.Attach([]int32{0})
		return errors.Join(err, body(world.Rank(), index, w), w.Free())
	}
}

// outOfRange returns an error unless there is one of that class.
func outOfRange(errs ...error) error {
	if !errors.Is(errors.Join(errs...), mpi.ErrRMARange) {
		return errors.New("the access was not refused")
	}
	return nil
}

// In a pattern, @ stands for a line of this file. An empty one is for a correct program.
func TestCheckCoversWindowsAndFiles(t *testing.T) {
	for name, c := range map[string]struct {
		program func(*mpi.Comm) error
		want    string
	}{
		"two puts": {
			fenced(func(rank int, w window) error { return w.Put([]int32{1, 2, 3}, 1, 2*rank) }),
			`window conflict\n  rank 0, in Put at @, writes bytes 8 to 11 of rank 1's memory\n  rank 1, in Put at @, writes them in the same epoch$`,
		},
		"an accumulation and a get": {
			fenced(func(rank int, w window) error {
				if rank == 0 {
					return w.Accumulate([]int32{1}, 1, 2, mpi.Sum)
				}
				return get(w)
			}),
			`rank 0, in Accumulate at @, accumulates into bytes 8 to 11 .*\n  rank 1, in Get at @, reads them`,
		},
		"two puts after Post": {
			onWindow(func(world *mpi.Comm, w window) error { return posted(world, w, int32(world.Rank()), 0) }),
			`rank 0, in Put at @, writes bytes 0 to 3 .*\n  rank 1, in Put at @, writes them in the same epoch$`,
		},
		"no flush before a barrier": {locked(put, get), `rank 0, in Put at @, .*\n  rank 1, in Get at @, reads them before the first is flushed$`},
		"a local flush of a put": {
			locked(func(w window) error { return errors.Join(put(w), w.FlushLocal(1), get(w)) }, idle),
			`rank 0, in Put at @, .*\n  rank 0, in Get at @, reads them before`,
		},
		"a changed buffer": {
			locked(func(w window) error {
				data := []int32{1}
				err := w.Put(data, 1, 0)
				data[0]++
				return err
			}, idle),
			`changed in flight\n  rank 0, in Put at @, .*\n  rank 0, in UnlockAll at @, `,
		},
		"a changed buffer of Rput": {
			locked(func(w window) error { return changing(func(data []int32) mpi.Request { return w.Rput(data, 1, 0) }) }, idle),
			`window was changed in flight\n  rank 0, in Rput at @, .*\n  rank 0, in Wait at @, [^\n]*$`,
		},
		"a changed buffer of Raccumulate": {
			locked(func(w window) error {
				return changing(func(data []int32) mpi.Request { return w.Raccumulate(data, 1, 0, mpi.Sum) })
			}, idle),
			`changed in flight\n  rank 0, in Raccumulate at @, .*\n  rank 0, in Wait at @, `,
		},
		"a changed buffer of RgetAccumulate": {
			locked(func(w window) error {
				return changing(func(data []int32) mpi.Request { return w.RgetAccumulate(data, []int32{0}, 1, 0, mpi.Sum) })
			}, idle),
			`changed in flight\n  rank 0, in RgetAccumulate at @, .*\n  rank 0, in Wait at @, `,
		},
		"a changed buffer of a dropped Rput": {
			locked(func(w window) error {
				data := []int32{1}
				w.Rput(data, 1, 0)
				data[0]++
				return nil
			}, idle),
			`changed in flight\n  rank 0, in Rput at @, .*\n  rank 0, in UnlockAll at @, [^\n]*$`,
		},
		"a changed buffer of a write": {
			onFile(t, func(world *mpi.Comm, f *mpi.File) error {
				return changing(func(data []int32) mpi.Request { return f.IwriteAt(data, 4*int64(world.Rank())) })
			}),
			`file was changed in flight\n  rank ., in IwriteAt at @, .*\n  rank ., in Wait at @, `,
		},
		"an Rget with no wait or flush": {
			func(world *mpi.Comm) error {
				w, err := world.WinAllocate[int32](4)
				err = errors.Join(err, w.LockAll())
				w.Rget([]int32{0}, 1, 0)
				return errors.Join(err, world.Barrier())
			},
			`left at the end\n  rank ., in Rget at @, `,
		},
		"an agreement with no wait": {
			func(world *mpi.Comm) error {
				world.Iagree(true)
				return second(world.Agree(true))
			},
			`left at the end\n  rank ., in Iagree at @, `,
		},
		"two puts in a dynamic window": {
			onDynamic(func(rank, index int, w window) error {
				return errors.Join(w.Fence(), w.Put([]int32{int32(rank)}, 0, index), w.Fence())
			}),
			`window conflict\n  rank 0, in Put at @, .*\n  rank 1, in Put at @, `,
		},
		"unlike assertions": {
			onWindow(func(world *mpi.Comm, w window) error { return w.Fence(mpi.ModeNoPrecede * mpi.Assert(world.Rank())) }),
			`assertions of a fence\n  rank 0, in Fence at @, asserts neither .*\n  rank 1, in Fence at @, asserts ModeNoPrecede`,
		},
		"NoPrecede": {
			fenced(func(_ int, w window) error { return errors.Join(get(w), w.Fence(mpi.ModeNoPrecede)) }),
			`is false\n  rank ., in Fence at @, asserts ModeNoPrecede\n  rank ., in Get at @, `,
		},
		"NoPut": {
			fenced(func(_ int, w window) error { return errors.Join(w.Fence(mpi.ModeNoPut), put(w)) }),
			`is false\n  rank 1, in Fence at @, asserts ModeNoPut\n  rank ., in Put at @, writes its memory`,
		},
		"NoPut in Post": {
			onWindow(func(world *mpi.Comm, w window) error { return posted(world, w, 1, world.Rank(), mpi.ModeNoPut) }),
			`is false\n  rank 1, in Post at @, asserts ModeNoPut`,
		},
		"no last fence": {
			func(world *mpi.Comm) error {
				w, err := world.WinAllocate[int32](4)
				return errors.Join(err, w.Fence(), get(w), world.Barrier())
			},
			`never completed\n  rank ., in Get at @, `,
		},
		"a barrier for a sync": {
			onFile(t, handOver(barrier)),
			`file conflict\n  rank 0, in WriteAtAll at @, writes bytes 0 to 3 of .*data\n  rank 1, in IreadAt at @, reads them with no sync`,
		},
		"two writes": {
			onFile(t, func(world *mpi.Comm, f *mpi.File) error { return f.WriteAt([]int32{1, 2}, int64(world.Rank())) }),
			`rank 0, in WriteAt at @, writes bytes 1 to 7 of .*\n  rank 1, in WriteAt at @, writes them`,
		},
		"no Close": {
			func(world *mpi.Comm) error { return second(world.FileOpen("check_test.go", mpi.ModeReadOnly)) },
			`left open\n  rank ., in FileOpen at @, opens check_test.go\n`,
		},

		"equal puts":    {program: fenced(func(_ int, w window) error { return put(w) })},
		"gets":          {program: fenced(func(_ int, w window) error { return errors.Join(w.Fence(mpi.ModeNoPut), get(w), w.Fence(), put(w)) })},
		"accumulations": {program: fenced(func(rank int, w window) error { return w.Accumulate([]int32{int32(rank)}, 1, 2, mpi.Sum) })},
		"two exposures": {program: onWindow(func(world *mpi.Comm, w window) error {
			return errors.Join(posted(world, w, 1, world.Rank()), posted(world, w, 2, 1-world.Rank()))
		})},
		"a flush":                {program: locked(func(w window) error { return errors.Join(put(w), w.Flush(1)) }, get)},
		"a local flush of a get": {program: locked(func(w window) error { return errors.Join(get(w), w.FlushLocalAll()) }, put)},
		"requests": {program: locked(func(w window) error {
			data := []int32{0}
			err := errors.Join(second(w.FetchAndOp(1, 1, 2, mpi.Sum)), mpi.Waitall(w.Rget(data, 1, 2)), mpi.Waitall(w.Rput(data, 1, 2)))
			data[0]++
			return err
		}, idle)},
		"requests that a flush or a channel ends": {program: locked(func(w window) error {
			data := []int32{0}
			w.Rget(data, 1, 0)
			err := w.FlushLocal(1)
			request := w.Rput(data, 1, 1)
			err = errors.Join(err, w.FlushLocalAll())
			data[0]++
			err = errors.Join(err, second(request.Wait()))
			<-w.Rput(data, 1, 2).Done()
			data[0]++
			w.Raccumulate(data, 1, 3, mpi.Sum)
			return err
		}, idle)},
		"a result in place": {program: locked(func(w window) error {
			data := []int32{1}
			return second(w.RgetAccumulate(data, data, 1, 0, mpi.Sum).Wait())
		}, idle)},
		"writes that Sync and Close end": {program: onFile(t, func(world *mpi.Comm, f *mpi.File) error {
			data, at := []int32{0}, 4*int64(world.Rank())
			f.IwriteAtAll(data, at)
			err := f.Sync()
			data[0]++
			f.IwriteAt(data, at)
			return err
		})},
		"requests that are complete at once": {program: func(world *mpi.Comm) error {
			world.Idup()
			world.Isend([]int{0}, mpi.ProcNull, 5)
			world.Ibsend([]int{0}, 1-world.Rank(), 5)
			return receiveInt(world)
		}},
		"a refused put and a valid one": {program: onDynamic(func(rank, index int, w window) error {
			if rank == 0 {
				return errors.Join(w.Fence(), w.Put([]int32{1}, 0, index), w.Fence())
			}
			return outOfRange(w.Fence(), w.Put([]int32{2, 2}, 0, index), w.Fence())
		})},
		"a short put to a place that is too long": {program: onDynamic(func(_, index int, w window) error {
			two := mpi.IndexedBlock[int32](1, []int{0, 1})
			return outOfRange(w.Fence(mpi.ModeNoPut), w.Put([]int32{1}, 0, index, mpi.Datatype[int32]{}, two), w.Fence())
		})},
		"polling": {program: locked(put, func(w window) error {
			err := w.Sync()
			for err == nil && w.Local()[2] == 0 {
				err = w.Sync()
			}
			return errors.Join(err, w.Put([]int32{0}, 1, 2))
		})},
		"syncs": {program: onFile(t, handOver(func(world *mpi.Comm, f *mpi.File) error { return errors.Join(f.Sync(), world.Barrier(), f.Sync()) }))},
		"a write after a read": {program: onFile(t, func(world *mpi.Comm, f *mpi.File) error {
			at := int64(world.Rank())
			return errors.Join(f.SetSize(2), second(f.ReadAt([]byte{0}, at)), world.Barrier(), f.WriteAt([]byte{1}, 1-at))
		})},
		"atomic mode": {program: onFile(t, func(world *mpi.Comm, f *mpi.File) error {
			return errors.Join(f.SetAtomicity(true), handOver(barrier)(world, f))
		})},
		"equal headers and halos, and a rank's own data": {program: onFile(t, func(world *mpi.Comm, f *mpi.File) error {
			at := int64(world.Rank())
			return errors.Join(f.WriteAt([]byte("head"), 0), f.WriteAtAll([]byte("abc")[at:][:2], 4+at), f.WriteAt([]byte{1}, 9+at), second(f.ReadAt([]byte{0}, 9+at)))
		})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := regexp.MustCompile(strings.ReplaceAll(c.want, "@", `\S*check_access_test.go:\d+`))
			for _, perProcess := range []int{1, 2} {
				if said := checked(t, perProcess, c.program); !want.MatchString(said) || c.want == "" && said != "" {
					t.Errorf("reported\n%s\nwant %q", said, c.want)
				}
			}
		})
	}
}

func TestScatteredPutsConflictJustIfTheyShareAnElement(t *testing.T) {
	conflicts := 0
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		picks := [2][]int{random.Perm(60)[:1+random.IntN(12)], random.Perm(60)[:1+random.IntN(12)]}
		said := checked(t, 1+int(seed%2), fenced(func(rank int, w window) error {
			return w.Put(slices.Repeat([]int32{int32(rank)}, len(picks[rank])), 0, rank, mpi.Datatype[int32]{}, mpi.IndexedBlock[int32](1, picks[rank]))
		}))
		share := slices.ContainsFunc(picks[1], func(index int) bool { return slices.Contains(picks[0], index+1) })
		if share {
			conflicts++
		}
		if share != (said != "") || share != strings.Contains(said, "window conflict") {
			t.Errorf("%v gives %q", picks, said)
		}
	}
	if conflicts < 10 || conflicts > 30 {
		t.Errorf("%d of the cases conflict", conflicts)
	}
}
