package main

import (
	"errors"

	"github.com/navette-mpi/navette/mpi"
)

// A table counts keys in a hash table that is spread over all ranks. Any rank
// reaches any slot by itself, so the owners never stop to serve one another.
//
// A slot is two words, a key and its count. A key takes the first free slot from
// its hash on, by compare-and-swap, and never leaves it. The key 0 means free.
type table struct {
	win          *mpi.Win[uint64]
	ranks, slots int // slots on each rank
}

var errFull = errors.New("the table is full: give it more slots")

func newTable(world *mpi.Comm, slots int) (*table, error) {
	win, err := world.WinAllocate[uint64](2 * slots)
	if err != nil {
		return nil, err
	}
	return &table{win, world.Size(), slots}, win.LockAll()
}

// close is collective.
func (t *table) close() error { return errors.Join(t.win.UnlockAll(), t.win.Free()) }

// find returns the place of a key's count. If claim is set, a new key gets a slot.
func (t *table) find(key uint64, claim bool) (rank, index int, found bool, err error) {
	total := uint64(t.ranks) * uint64(t.slots)
	for probe := range total {
		slot := (key*0x9e3779b97f4a7c15>>16 + probe) % total
		rank, index = int(slot/uint64(t.slots)), 2*int(slot%uint64(t.slots))
		var holder uint64
		if claim {
			holder, err = t.win.CompareAndSwap(0, key, rank, index)
		} else {
			holder, err = t.win.FetchAndOp(0, rank, index, mpi.NoOp)
		}
		if err != nil || holder == key || holder == 0 {
			return rank, index + 1, err == nil && (claim || holder == key), err
		}
	}
	if claim {
		err = errFull
	}
	return 0, 0, false, err
}

// add counts a key, which is not 0, and returns its new count.
func (t *table) add(key uint64) (uint64, error) {
	rank, index, _, err := t.find(key, true)
	if err != nil {
		return 0, err
	}
	before, err := t.win.FetchAndOp(1, rank, index, mpi.Sum)
	return before + 1, err
}

// count returns how often a key has been added.
func (t *table) count(key uint64) (uint64, error) {
	rank, index, found, err := t.find(key, false)
	if !found {
		return 0, err
	}
	return t.win.FetchAndOp(0, rank, index, mpi.NoOp)
}
