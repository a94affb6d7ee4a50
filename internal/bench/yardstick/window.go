package yardstick

import "github.com/navette-mpi/navette/mpi"

const fetchAddCase = "fetch-add"

// counter is a word on each rank, which the rank before it counts in.
type counter struct {
	win     *mpi.Win[int64]
	counted int64
}

// expose opens the counters, and returns what closes them.
func (y *yardstick) expose() (end func()) {
	win, err := y.world.WinAllocate[int64](1)
	if y.check(err); err != nil {
		return func() {}
	}
	y.counter = counter{win: win}
	y.check(win.LockAll())
	return func() {
		if y.err == nil {
			y.check(win.UnlockAll())
			y.check(win.Free())
		}
	}
}

func (y *yardstick) fetchAdd(_, _ int) {
	next := (y.rank + 1) % y.size
	before, err := y.counter.win.FetchAndOp(1, next, 0, mpi.Sum)
	y.check(err)
	y.check(y.counter.win.Flush(next))
	y.require(before == y.counter.counted)
	y.counter.counted++
}
