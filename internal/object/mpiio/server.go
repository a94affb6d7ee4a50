package mpiio

import (
	"encoding/binary"
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
)

// The server is rank 0's service. It answers whatever rank 0's program is doing.
type server struct {
	scope   *engine.Scope
	pointer int         // the shared one, an index
	locks   []rangeLock // held or waiting, oldest first
}

// A rangeLock is the lock on a range of offsets. It is held once no older one conflicts.
type rangeLock struct {
	command
	rank    int
	waiting bool
	ticket  engine.Token
}

// A command is an opcode and two figures. The pointer's opcodes answer with its former value.
type command struct {
	opcode    opcode
	low, high int64
}

type opcode uint8

const (
	addToPointer opcode = iota
	setPointer
	lockToRead
	lockToWrite
	unlock // added to a lock's opcode
)

const commandSize = 1 + 8 + 8

var errMalformed = fault.New(fault.Intern, "a peer sent a malformed request about a file")

func (o command) encode() []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64([]byte{byte(o.opcode)}, uint64(o.low)), uint64(o.high))
}

func (k *server) Handle(v *engine.Incoming) error {
	if len(v.Head) != commandSize {
		return errMalformed
	}
	o := command{opcode(v.Head[0]), int64(binary.LittleEndian.Uint64(v.Head[1:])), int64(binary.LittleEndian.Uint64(v.Head[9:]))}
	switch o.opcode {
	case addToPointer, setPointer:
		former := int64(k.pointer)
		if o.opcode == addToPointer {
			o.low += former
		}
		if o.low < 0 || o.low > maxOffset {
			return fault.New(fault.Arg, "the shared pointer cannot move from %d to %d", former, o.low)
		}
		k.pointer = int(o.low)
		v.Reply(binary.LittleEndian.AppendUint64(nil, uint64(former)))
		return nil
	case lockToRead, lockToWrite:
		return k.lock(rangeLock{command: o, rank: v.Source}, v)
	}
	o.opcode -= unlock
	return k.unlock(o, v.Source)
}

func (c rangeLock) conflicts(other rangeLock) bool {
	return c.low < other.high && other.low < c.high && (c.opcode == lockToWrite || other.opcode == lockToWrite)
}

func (k *server) lock(c rangeLock, v *engine.Incoming) (err error) {
	if c.waiting = slices.ContainsFunc(k.locks, c.conflicts); c.waiting {
		if c.ticket, err = v.Defer(k.scope); err != nil {
			return err
		}
	}
	k.locks = append(k.locks, c)
	return nil
}

func (k *server) unlock(held command, rank int) error {
	at := slices.IndexFunc(k.locks, func(c rangeLock) bool { return c.command == held && c.rank == rank && !c.waiting })
	if at < 0 {
		return errMalformed
	}
	k.locks = slices.Delete(k.locks, at, at+1)
	for i := range k.locks {
		if c := &k.locks[i]; c.waiting && !slices.ContainsFunc(k.locks[:i], c.conflicts) {
			c.waiting = false
			c.ticket.Reply(nil, nil)
		}
	}
	return nil
}

// ask gives the server a command, and waits for the answer.
func (f *File) ask(o command) (int, error) {
	answer := new(int64)
	call := engine.ActiveMessage{
		Handler: f.server, To: f.comm.Group().Endpoint(0), Source: f.comm.Rank(), Scope: f.comm.Scope(),
		Head: o.encode(), Result: bufferOf(answer), What: "the shared pointer of " + f.name,
	}
	if o.opcode > setPointer {
		call.What, call.Contended = "a lock on a range of "+f.name, o.opcode < unlock
	}
	rank := f.comm.Engine()
	_, err := rank.Process().Wait(rank.RequestAM(&call))
	return int(*answer), err
}
