//go:build ofi && cgo

package libfabric

/*
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"fmt"
	"math/rand/v2"
	"unsafe"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
)

// endpoint implements fabric.Fabric.
type endpoint struct {
	c        *C.shim_endpoint
	info     fabric.Info
	demanded fabric.Modes // by the provider; the rest of info.Modes is forced
	gate     *gate
	slice    timeSlice

	posted  []*fabric.Op // by slot; this keeps their memory reachable
	free    []C.int
	regions map[*region]bool
}

type region struct {
	endpoint   *endpoint
	c          *C.struct_fid_mr
	descriptor C.uintptr_t
	memory     []byte
}

func (e *endpoint) Info() fabric.Info { return e.info }

func (e *endpoint) handle() C.uintptr_t { return C.uintptr_t(uintptr(unsafe.Pointer(e.c))) }

func (e *endpoint) Insert(name []byte) (fabric.Peer, error) {
	// The provider reads as much as a name of its own would have.
	var padded [maxName + 1]byte
	copy(padded[:maxName], name)
	var peer C.fi_addr_t
	err := failure(C.shim_insert(e.c, unsafe.Pointer(&padded), &peer))
	return fabric.Peer(peer), err
}

func (e *endpoint) Register(memory []byte, access fabric.Access, key uint64) (fabric.Region, error) {
	var flags C.uint64_t
	for i, bits := range [...]C.uint64_t{C.FI_SEND | C.FI_WRITE, C.FI_RECV | C.FI_READ, C.FI_REMOTE_READ, C.FI_REMOTE_WRITE} {
		if access&(1<<i) != 0 {
			flags |= bits
		}
	}
	if e.info.Modes&^e.demanded&fabric.ProviderKey != 0 {
		key = rand.Uint64() >> 1
	}
	var c *C.struct_fid_mr
	if err := failure(C.shim_register(e.c, C.uintptr_t(fabric.AddressOf(memory)), C.size_t(len(memory)), flags, C.uint64_t(key), &c)); err != nil {
		return nil, err
	}
	r := &region{endpoint: e, c: c, memory: memory}
	if e.demanded&fabric.Endpoint == 0 {
		r.descriptor = C.shim_descriptor(c)
	}
	e.regions[r] = true
	return r, nil
}

func (r *region) Enable() error {
	err := failure(C.shim_enable(r.endpoint.c, r.c))
	if r.endpoint.demanded&fabric.Endpoint == 0 {
		return nil // a provider that has no use for the calls refuses them
	}
	r.descriptor = C.shim_descriptor(r.c)
	return err
}

func (r *region) Key() uint64 { return uint64(C.shim_key(r.c)) }

func (r *region) Close() {
	if r.endpoint.regions[r] {
		delete(r.endpoint.regions, r)
		C.shim_deregister(r.c)
	}
}

func (*endpoint) Forget(memory []byte) {
	C.shim_forget(C.uintptr_t(fabric.AddressOf(memory)), C.size_t(len(memory)))
}

func (e *endpoint) Post(op *fabric.Op) error {
	if len(e.free) == 0 {
		if len(e.posted) == C.SHIM_SLOTS {
			return fabric.ErrAgain
		}
		e.free, e.posted = append(e.free, C.int(len(e.posted))), append(e.posted, nil)
	}
	var descriptor C.uintptr_t
	if op.Region != nil {
		descriptor = op.Region.(*region).descriptor
	}
	slot, where := e.free[len(e.free)-1], op.Tag
	if op.Kind >= fabric.Read {
		where = op.Remote.Address
	}
	if result := C.shim_post(e.handle(), slot, C.int(op.Kind), C.fi_addr_t(op.Peer), C.uintptr_t(fabric.AddressOf(op.Memory)),
		C.size_t(len(op.Memory)), descriptor, C.uint64_t(where), C.uint64_t(op.Remote.Key)); result < 0 {
		return failure(result)
	}
	e.posted[slot], e.free = op, e.free[:len(e.free)-1]
	return nil
}

// Reap takes a queue that cannot be read for an empty one. Its peers then fall silent, which is noticed.
func (e *endpoint) Reap(ended []fabric.Completion) []fabric.Completion {
	e.slice.yieldIfLong()
	for _, c := range e.c.ended[:max(C.shim_reap(e.handle()), 0)] {
		if c.slot < 0 || int(c.slot) >= len(e.posted) || e.posted[c.slot] == nil {
			continue
		}
		ended = append(ended, fabric.Completion{Op: e.posted[c.slot], Size: int(c.size), Err: failure(-c.error)})
		e.posted[c.slot], e.free = nil, append(e.free, c.slot)
	}
	return ended
}

func (e *endpoint) Watch(wake func()) {
	if e.gate != nil {
		e.gate.watch(wake)
	}
}

func (e *endpoint) Arm() bool {
	if e.gate == nil {
		return true
	}
	if C.shim_trywait(e.c) == -C.FI_EAGAIN {
		return false
	}
	e.gate.open()
	return true
}

func (e *endpoint) Disarm() {
	if e.gate != nil {
		e.gate.shut()
	}
}

func (e *endpoint) Close() error {
	if e.gate != nil {
		e.gate.close()
	}
	// Operations end before their regions, unless those are bound to the endpoint.
	if e.demanded&fabric.Endpoint == 0 {
		C.shim_stop(e.c)
	}
	for r := range e.regions {
		r.Close()
	}
	err := failure(C.shim_close(e.c))
	C.free(unsafe.Pointer(e.c))
	e.c, e.posted = nil, nil
	if err != nil {
		return fmt.Errorf("cannot close libfabric's endpoint: %w", err)
	}
	return nil
}
