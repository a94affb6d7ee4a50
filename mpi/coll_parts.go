package mpi

import (
	"maps"
	"slices"

	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/hook"
)

// Parts is a slice divided into one block per peer, for the collectives whose
// blocks differ in length. With a datatype, counts and offsets are in instances.
type Parts[T any] struct {
	Data    []T
	Counts  []int
	Offsets []int // where each block starts; nil if they follow one another from 0
}

// Block returns the elements of block i.
func (p Parts[T]) Block(i int) []T {
	var start int
	if p.Offsets != nil {
		start = p.Offsets[i]
	} else {
		start = (&coll.Blocks{Counts: p.Counts}).Total(i)
	}
	return p.Data[start : start+p.Counts[i] : start+p.Counts[i]]
}

func makeParts[T any](counts []int) Parts[T] {
	if counts == nil {
		return Parts[T]{}
	}
	total := (&coll.Blocks{Counts: counts}).Total(len(counts))
	return Parts[T]{make([]T, total), counts, coll.Pack(nil, counts)}
}

// perPeer returns one element for each block that a collective has this rank receive.
func perPeer[T any](c *Comm, kind coll.Kind, root int) []T {
	_, blocks, _ := c.comm.Blocks(&coll.Call{Kind: kind, Root: root}) // the call itself reports any error
	if blocks == 0 {
		return nil
	}
	return make([]T, blocks)
}

// GatherParts returns to the root the send of every rank, whatever their lengths.
func (c *Comm) GatherParts[T any](send []T, root int) (Parts[T], error) {
	return c.gatherParts("GatherParts", send, root)
}

func (c *Comm) gatherParts[T any](name string, send []T, root int) (Parts[T], error) {
	counts := perPeer[int](c, coll.Gather, root)
	if err := c.runCollective(name, new(movement(c, coll.Gather, equal([]int{len(send)}), equal(counts), root, nil))); err != nil {
		return Parts[T]{}, err
	}
	recv := makeParts[T](counts)
	return recv, c.runCollective(name, new(movement(c, coll.Gatherv, equal(send), counted(recv), root, nil)))
}

// AllgatherParts returns the send of every rank, whatever their lengths.
func (c *Comm) AllgatherParts[T any](send []T) (Parts[T], error) {
	return c.allgatherParts("AllgatherParts", send)
}

func (c *Comm) allgatherParts[T any](name string, send []T) (Parts[T], error) {
	counts := perPeer[int](c, coll.Allgather, 0)
	if err := c.runCollective(name, new(movement(c, coll.Allgather, equal([]int{len(send)}), equal(counts), 0, nil))); err != nil {
		return Parts[T]{}, err
	}
	recv := makeParts[T](counts)
	return recv, c.runCollective(name, new(movement(c, coll.Allgatherv, equal(send), counted(recv), 0, nil)))
}

// ScatterParts returns this rank's block of the root's send.
func (c *Comm) ScatterParts[T any](send Parts[T], root int) ([]T, error) {
	return c.scatterParts("ScatterParts", send, root)
}

func (c *Comm) scatterParts[T any](name string, send Parts[T], root int) ([]T, error) {
	count := []int{0}
	if err := c.announce(name, coll.Scatter, send, count, root); err != nil {
		return nil, err
	}
	recv := make([]T, count[0])
	return recv, c.runCollective(name, new(movement(c, coll.Scatterv, counted(send), equal(recv), root, nil)))
}

// AlltoallParts sends block i of send to rank i, and returns the blocks that
// the ranks send to this one.
func (c *Comm) AlltoallParts[T any](send Parts[T]) (Parts[T], error) {
	return c.alltoallParts("AlltoallParts", send)
}

func (c *Comm) alltoallParts[T any](name string, send Parts[T]) (Parts[T], error) {
	counts := perPeer[int](c, coll.Alltoall, 0)
	if err := c.announce(name, coll.Alltoall, send, counts, 0); err != nil {
		return Parts[T]{}, err
	}
	recv := makeParts[T](counts)
	return recv, c.runCollective(name, new(movement(c, coll.Alltoallv, counted(send), counted(recv), 0, nil)))
}

// announce tells peers the counts of send, once those are known to be sound.
func (c *Comm) announce[T any](name string, kind coll.Kind, send Parts[T], counts []int, root int) error {
	k := movement(c, kind, equal(send.Counts), equal(counts), root, nil)
	if blocks, _, err := c.comm.Blocks(&k.Call); err == nil && blocks > 0 {
		if err := checkParts(send, blocks, len(send.Data), "send"); err != nil {
			k.err = err
		}
	}
	return c.runCollective(name, &k)
}

// SparseExchange sends out[i] to rank i, and returns by sender what other ranks
// have for this one. No rank needs to know who will send to it. It is a
// collective, and costs the messages and a barrier, however many ranks there are.
func (c *Comm) SparseExchange[T any](out map[int][]T) (map[int][]T, error) {
	return c.sparseExchange("SparseExchange", out)
}

func (c *Comm) sparseExchange[T any](name string, out map[int][]T) (map[int][]T, error) {
	element, err := datatype.Of[T]()
	if err != nil {
		return nil, c.runCollective(name, &collective{err: err})
	}
	if c.watched() {
		defer c.enter(name, hook.Collective, datatype.Buffer{}, hook.None, hook.None, new(error)).Leave()
	}
	messages := make([]coll.SparseMessage, 0, len(out))
	for _, rank := range slices.Sorted(maps.Keys(out)) {
		data, _ := datatype.Slice(out[rank]) // T is accepted
		messages = append(messages, coll.SparseMessage{Rank: rank, Data: data})
	}
	arrived := map[datatype.Buffer][]T{}
	messages, err = c.comm.SparseExchange(messages, func(bytes int) datatype.Buffer {
		data := make([]T, bytes/max(1, element.Size()))
		b, _ := datatype.Slice(data)
		arrived[b] = data
		return b
	})
	if err != nil {
		return nil, c.failed(name, err)
	}
	in := make(map[int][]T, len(messages))
	for _, message := range messages {
		in[message.Rank] = arrived[message.Data]
	}
	return in, nil
}
