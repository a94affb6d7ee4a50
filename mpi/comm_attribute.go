package mpi

import (
	"sync"

	"github.com/navette-mpi/navette/internal/object/attribute"
	"github.com/navette-mpi/navette/internal/object/info"
)

// Name returns the name that this rank has given c. The world's starts as "MPI_COMM_WORLD".
func (c *Comm) Name() string { return c.comm.Name() }

// SetName names c on this rank. It keeps the first 127 bytes, less trailing spaces.
func (c *Comm) SetName(name string) error { return c.failed("SetName", c.comm.SetName(name)) }

// Info is a set of hints. A key has 1 to 255 bytes, and a value at most 1024.
type Info map[string]string

// joinHints checks a call's trailing hints, of which later ones win. It returns nil for none.
func joinHints(hints []Info) (all *info.Info, err error) {
	for _, some := range hints {
		checked, err := info.FromMap(some)
		if err != nil {
			return nil, err
		}
		all = all.With(checked)
	}
	return all, nil
}

// Info returns a copy of the hints of c.
func (c *Comm) Info() Info { return c.comm.Info().Map() }

// SetInfo adds hints to c, or replaces their values. Only the standard's, which
// begin with "mpi_", are kept.
func (c *Comm) SetInfo(hints Info) error {
	checked, err := info.FromMap(hints)
	if err == nil {
		err = c.comm.SetInfo(checked)
	}
	return c.failed("SetInfo", err)
}

// A Key names an attribute: a value of type V that a rank caches on a
// communicator. A library keeps its state there, under a key that only it knows.
// Keys are told apart by address. The zero Key is ready for use, and a Key must
// not be copied or changed after that.
type Key[V any] struct {
	// Copy gives the value that a duplicate inherits, if any. With a nil Copy it
	// inherits none. An error fails Dup.
	Copy func(value V) (copied V, inherit bool, err error)

	// Delete, unless nil, is called when a value is replaced or deleted, and when
	// its communicator is freed. An error fails that call and keeps the value.
	Delete func(value V) error

	once  sync.Once
	inner *attribute.Key
}

func (k *Key[V]) key() *attribute.Key {
	if k == nil {
		return nil
	}
	k.once.Do(func() { k.inner = attribute.NewKey(attribute.Comm, k.onCopy, k.onDelete) })
	return k.inner
}

// Values are stored as *V, which a nil interface value survives.
func (k *Key[V]) onCopy(_, value any) (any, bool, error) {
	if k.Copy == nil {
		return nil, false, nil
	}
	copied, inherit, err := k.Copy(*value.(*V))
	return &copied, inherit, err
}

func (k *Key[V]) onDelete(_, value any) error {
	if k.Delete == nil {
		return nil
	}
	return k.Delete(*value.(*V))
}

// Attr returns the value cached under a key, if there is one.
func (c *Comm) Attr[V any](key *Key[V]) (value V, found bool, err error) {
	stored, found, err := c.comm.Attr(key.key())
	if found {
		value = *stored.(*V)
	}
	return value, found, c.failed("Attr", err)
}

// SetAttr caches a value under a key, on this rank.
func (c *Comm) SetAttr[V any](key *Key[V], value V) error {
	return c.failed("SetAttr", c.comm.SetAttr(key.key(), &value))
}

// DeleteAttr removes the value cached under a key, if there is one.
func (c *Comm) DeleteAttr[V any](key *Key[V]) error {
	return c.failed("DeleteAttr", c.comm.DeleteAttr(key.key()))
}
