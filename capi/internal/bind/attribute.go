package bind

import (
	"runtime"
	"sync"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/errcode"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/attribute"
)

// A keyval is an attribute key under the number by which C knows it. The number
// stays valid until the program has freed it and no value is left under it.
type keyval struct {
	*attribute.Key
	number int
	values int
	freed  bool
	// fortranSize is that of the integers of its callbacks, or 0 if they are in C.
	fortranSize int
}

var keyvals = struct {
	sync.Mutex
	byNumber map[int]*keyval
	last     int
}{byNumber: map[int]*keyval{}, last: abi.PredefinedSlots}

func createKeyval(kind attribute.Kind, onCopy, onDelete, state cmem.Address) (int, error) {
	return new(keyval).register(kind, onCopy, onDelete, state), nil
}

func (k *keyval) register(kind attribute.Kind, onCopy, onDelete, state cmem.Address) int {
	k.Key = attribute.NewKey(kind, k.copier(onCopy, state), k.deleter(onDelete, state))
	keyvals.Lock()
	defer keyvals.Unlock()
	keyvals.last++
	k.number = keyvals.last
	keyvals.byNumber[k.number] = k
	return k.number
}

func (k *keyval) copier(function, state cmem.Address) attribute.CopyFunc {
	if function == abi.MPI_COMM_NULL_COPY_FN {
		return nil
	}
	return func(owner, value any) (any, bool, error) {
		if function != abi.MPI_COMM_DUP_FN {
			in := valueIn(k.fortranSize > 0, value)
			copied, keep, code := program.C.CopyAttribute(uintptr(function), uintptr(owner.(abi.Handle)), k.number, uintptr(state), uintptr(in))
			if code != abi.MPI_SUCCESS || !keep {
				return nil, false, errcode.FromCallback(code)
			}
			if k.fortranSize > 0 {
				value = newFortranValue(int64(copied), k.fortranSize)
			} else if cmem.Address(copied) != in { // else an integer of Fortran's must live on
				value = cmem.Address(copied)
			}
		}
		k.count(+1)
		return value, true, nil
	}
}

func (k *keyval) deleter(function, state cmem.Address) attribute.DeleteFunc {
	return func(owner, value any) error {
		if function != abi.MPI_COMM_NULL_DELETE_FN {
			if code := program.C.Call(uintptr(function), uintptr(owner.(abi.Handle)), uintptr(k.number), uintptr(valueIn(k.fortranSize > 0, value)), uintptr(state)); code != abi.MPI_SUCCESS {
				return errcode.FromCallback(code)
			}
		}
		runtime.KeepAlive(value)
		k.count(-1)
		return nil
	}
}

func (k *keyval) count(change int) {
	keyvals.Lock()
	defer keyvals.Unlock()
	if k.values += change; k.freed && k.values == 0 {
		delete(keyvals.byNumber, k.number)
	}
}

func findKeyval(kind attribute.Kind, number int) (*keyval, error) {
	keyvals.Lock()
	defer keyvals.Unlock()
	k := keyvals.byNumber[number]
	switch {
	case k != nil:
		return k, k.Check(kind)
	case abi.MPI_TAG_UB <= number && number <= abi.MPI_WIN_MODEL:
		return nil, fault.New(fault.Keyval, "key %d is predefined; it can only be read, from its own kind of object", number)
	}
	return nil, fault.New(fault.Keyval, "%d is not an attribute key, or has been freed", number)
}

func freeKeyval(kind attribute.Kind, number *int32) error {
	k, err := findKeyval(kind, int(*number))
	if err != nil {
		return err
	}
	keyvals.Lock()
	k.freed = true
	keyvals.Unlock()
	k.count(0)
	*number = abi.MPI_KEYVAL_INVALID
	return nil
}

// attributed is the part of an object that caches attributes. Their values are
// addresses or Fortran's integers, and callbacks know their owner by its handle.
type attributed struct {
	Handle     abi.Handle
	attributes attribute.Set
}

func (a *attributed) setAttribute(kind attribute.Kind, number int, value any) error {
	k, err := findKeyval(kind, number)
	if err != nil {
		return err
	}
	k.count(+1)
	if err = a.attributes.Put(a.Handle, k.Key, value); err != nil {
		k.count(-1)
	}
	return err
}

func (a *attributed) getAttribute(kind attribute.Kind, number int, variable *cmem.Address) (bool, error) {
	k, err := findKeyval(kind, number)
	if err != nil {
		return false, err
	}
	value, found := a.attributes.Get(k.Key)
	if found {
		*variable = valueIn(false, value)
	}
	return found, nil
}

func (a *attributed) deleteAttribute(kind attribute.Kind, number int) error {
	k, err := findKeyval(kind, number)
	if err != nil {
		return err
	}
	return a.attributes.Delete(a.Handle, k.Key)
}

// inherit copies the attributes of original. If a callback fails, a keeps none.
func (a *attributed) inherit(original *attributed) error {
	err := original.attributes.CopyTo(&a.attributes, original.Handle)
	if err != nil {
		_ = a.clearAttributes() // the first error is the one to report
	}
	return err
}

func (a *attributed) clearAttributes() error { return a.attributes.Clear(a.Handle) }

// environmentAttributes holds the values of MPI_TAG_UB to MPI_UNIVERSE_SIZE. C
// keeps pointers to them, which is sound because Go never moves a global.
var environmentAttributes [abi.MPI_UNIVERSE_SIZE - abi.MPI_TAG_UB + 1]int32

func environmentAttribute(number int) *int32 {
	if number == abi.MPI_LASTUSEDCODE {
		return &errcode.LastUsed
	}
	return &environmentAttributes[number-abi.MPI_TAG_UB]
}

func CommCreateKeyval(onCopy, onDelete, state cmem.Address) (int, error) {
	return createKeyval(attribute.Comm, onCopy, onDelete, state)
}

func CommFreeKeyval(number *int32) error { return freeKeyval(attribute.Comm, number) }

func CommSetAttr(c *Comm, number int, value cmem.Address) error {
	return c.setAttribute(attribute.Comm, number, value)
}

func CommGetAttr(c *Comm, number int, variable *cmem.Address) (bool, error) {
	if number == abi.MPI_UNIVERSE_SIZE && *environmentAttribute(number) == 0 {
		return false, nil
	}
	if abi.MPI_TAG_UB <= number && number <= abi.MPI_UNIVERSE_SIZE {
		*variable = cmem.AddressOf(environmentAttribute(number))
		return true, nil
	}
	return c.getAttribute(attribute.Comm, number, variable)
}

func CommDeleteAttr(c *Comm, number int) error {
	return c.deleteAttribute(attribute.Comm, number)
}

func TypeCreateKeyval(onCopy, onDelete, state cmem.Address) (int, error) {
	return createKeyval(attribute.Datatype, onCopy, onDelete, state)
}

func TypeFreeKeyval(number *int32) error { return freeKeyval(attribute.Datatype, number) }

func TypeSetAttr(t *Datatype, number int, value cmem.Address) error {
	return t.setAttribute(attribute.Datatype, number, value)
}

func TypeGetAttr(t *Datatype, number int, variable *cmem.Address) (bool, error) {
	return t.getAttribute(attribute.Datatype, number, variable)
}

func TypeDeleteAttr(t *Datatype, number int) error {
	return t.deleteAttribute(attribute.Datatype, number)
}
