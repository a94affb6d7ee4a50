package mpiio

import (
	"encoding/binary"
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
)

// The keeper is rank 0's service. It answers whatever rank 0's program is doing.
type keeper struct {
	scope   *engine.Scope
	pointer int     // the shared one, an index
	claims  []claim // held or waiting, oldest first
}

// A claim is the lock on a range of offsets. It is held once no older claim conflicts.
type claim struct {
	order
	rank    int
	waiting bool
	ticket  engine.Token
}

// An order is a verb and two figures. The pointer's verbs answer with its former value.
type order struct {
	verb      verb
	low, high int64
}

type verb uint8

const (
	addToPointer verb = iota
	setPointer
	lockToRead
	lockToWrite
	unlock // added to a lock's verb
)

const orderSize = 1 + 8 + 8

var errMalformed = fault.New(fault.Intern, "a peer sent a malformed request about a file")

func (o order) encode() []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64([]byte{byte(o.verb)}, uint64(o.low)), uint64(o.high))
}

func (k *keeper) Handle(v *engine.Incoming) error {
	if len(v.Head) != orderSize {
		return errMalformed
	}
	o := order{verb(v.Head[0]), int64(binary.LittleEndian.Uint64(v.Head[1:])), int64(binary.LittleEndian.Uint64(v.Head[9:]))}
	switch o.verb {
	case addToPointer, setPointer:
		former := int64(k.pointer)
		if o.verb == addToPointer {
			o.low += former
		}
		if o.low < 0 || o.low > maxOffset {
			return fault.New(fault.Arg, "the shared pointer cannot move from %d to %d", former, o.low)
		}
		k.pointer = int(o.low)
		v.Reply(binary.LittleEndian.AppendUint64(nil, uint64(former)))
		return nil
	case lockToRead, lockToWrite:
		return k.lock(claim{order: o, rank: v.Source}, v)
	}
	o.verb -= unlock
	return k.unlock(o, v.Source)
}

func (c claim) conflicts(other claim) bool {
	return c.low < other.high && other.low < c.high && (c.verb == lockToWrite || other.verb == lockToWrite)
}

func (k *keeper) lock(c claim, v *engine.Incoming) (err error) {
	if c.waiting = slices.ContainsFunc(k.claims, c.conflicts); c.waiting {
		if c.ticket, err = v.Defer(k.scope); err != nil {
			return err
		}
	}
	k.claims = append(k.claims, c)
	return nil
}

func (k *keeper) unlock(held order, rank int) error {
	at := slices.IndexFunc(k.claims, func(c claim) bool { return c.order == held && c.rank == rank && !c.waiting })
	if at < 0 {
		return errMalformed
	}
	k.claims = slices.Delete(k.claims, at, at+1)
	for i := range k.claims {
		if c := &k.claims[i]; c.waiting && !slices.ContainsFunc(k.claims[:i], c.conflicts) {
			c.waiting = false
			c.ticket.Reply(nil, nil)
		}
	}
	return nil
}

// ask gives the keeper an order, and waits for the answer.
func (f *File) ask(o order) (int, error) {
	answer := new(int64)
	call := engine.ActiveMessage{
		Handler: f.keeper, To: f.comm.Group().Endpoint(0), Source: f.comm.Rank(), Scope: f.comm.Scope(),
		Head: o.encode(), Result: bufferOf(answer), What: "the shared pointer of " + f.name,
	}
	if o.verb > setPointer {
		call.What, call.Contended = "an atomic access to "+f.name, o.verb < unlock
	}
	rank := f.comm.Engine()
	_, err := rank.Process().Wait(rank.RequestAM(&call))
	return int(*answer), err
}
