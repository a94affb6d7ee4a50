package mpi

import (
	"cmp"
	"fmt"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/coll"
)

// A rank that cannot encode its value takes part all the same, with no bytes,
// so that the others get an error and do not wait for ever.

// BcastValue returns the root's value on every rank. It takes whole Go values,
// as SendValue does.
func (c *Comm) BcastValue[T any](value T, root int) (T, error) {
	const name = "BcastValue"
	var encoded []byte
	var unsent error
	receives := root >= 0 && (root != c.Rank() || c.comm.IsInter())
	if !receives && root != ProcNull {
		encoded, unsent = appendValue(nil, value)
	}
	length := []int{len(encoded)}
	err := c.runCollective(name, new(broadcast(length, root, nil)))
	if err == nil {
		if receives {
			encoded = make([]byte, length[0])
		}
		err = c.runCollective(name, new(broadcast(encoded, root, nil)))
	}
	if err = cmp.Or(c.failed(name, unsent), err); err != nil || !receives {
		return value, err
	}
	value, err = decodeFrom[T](encoded, root)
	return value, c.failed(name, err)
}

// GatherValue returns to the root every rank's whole Go value, and nil to the others.
func (c *Comm) GatherValue[T any](value T, root int) ([]T, error) {
	encoded, unsent := appendValue(nil, value)
	all, err := c.gatherParts("GatherValue", encoded, root)
	return c.decodeAll[T]("GatherValue", all, cmp.Or(c.failed("GatherValue", unsent), err))
}

// AllgatherValue returns every rank's whole Go value.
func (c *Comm) AllgatherValue[T any](value T) ([]T, error) {
	encoded, unsent := appendValue(nil, value)
	all, err := c.allgatherParts("AllgatherValue", encoded)
	return c.decodeAll[T]("AllgatherValue", all, cmp.Or(c.failed("AllgatherValue", unsent), err))
}

// ScatterValue returns to rank i the whole Go value at index i of the root's values.
func (c *Comm) ScatterValue[T any](values []T, root int) (value T, err error) {
	const name = "ScatterValue"
	sends, receives, _ := c.comm.Blocks(&coll.Call{Kind: coll.Scatter, Root: root}) // the call itself reports any error
	all, unsent := encodeAll(values, sends)
	encoded, err := c.scatterParts(name, all, root)
	if err = cmp.Or(c.failed(name, unsent), err); err != nil || receives == 0 {
		return value, err
	}
	value, err = decodeFrom[T](encoded, root)
	return value, c.failed(name, err)
}

// AlltoallValue sends the whole Go value at index i to rank i, and returns by sender
// the values that the ranks send to this one.
func (c *Comm) AlltoallValue[T any](values []T) ([]T, error) {
	const name = "AlltoallValue"
	sends, _, _ := c.comm.Blocks(&coll.Call{Kind: coll.Alltoall}) // the call itself reports any error
	all, unsent := encodeAll(values, sends)
	all, err := c.alltoallParts(name, all)
	return c.decodeAll[T](name, all, cmp.Or(c.failed(name, unsent), err))
}

// SparseExchangeValue is SparseExchange for one whole Go value for each rank in out.
func (c *Comm) SparseExchangeValue[T any](out map[int]T) (map[int]T, error) {
	const name = "SparseExchangeValue"
	parcels := make(map[int][]byte, len(out))
	var unsent error
	for rank, value := range out {
		encoded, err := appendValue(nil, value)
		parcels[rank], unsent = encoded, cmp.Or(unsent, err)
	}
	parcels, err := c.sparseExchange(name, parcels)
	if err = cmp.Or(c.failed(name, unsent), err); err != nil {
		return nil, err
	}
	in := make(map[int]T, len(parcels))
	for rank, encoded := range parcels {
		if in[rank], err = decodeFrom[T](encoded, rank); err != nil {
			return nil, c.failed(name, err)
		}
	}
	return in, nil
}

func encodeAll[T any](values []T, n int) (all Parts[byte], err error) {
	all.Counts = make([]int, n)
	if n > 0 && len(values) != n {
		return all, fault.New(fault.Count, "there are %d values for %d ranks", len(values), n)
	}
	for i := range n {
		grown, unsent := appendValue(all.Data, values[i])
		all.Data, all.Counts[i], err = grown, len(grown)-len(all.Data), cmp.Or(err, unsent)
	}
	return all, err
}

func (c *Comm) decodeAll[T any](name string, all Parts[byte], err error) ([]T, error) {
	if err != nil || all.Counts == nil {
		return nil, err
	}
	values := make([]T, len(all.Counts))
	for rank := range values {
		if values[rank], err = decodeFrom[T](all.Block(rank), rank); err != nil {
			return nil, c.failed(name, err)
		}
	}
	return values, nil
}

func decodeFrom[T any](encoded []byte, rank int) (value T, err error) {
	if len(encoded) == 0 {
		return value, fault.New(fault.Type, "rank %d had no value that it could send", rank)
	}
	if value, err = decodeValue[T](encoded); err != nil {
		err = fmt.Errorf("the value of rank %d: %w", rank, err)
	}
	return value, err
}
