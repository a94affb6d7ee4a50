package engine

import (
	"maps"
	"reflect"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine/match"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// The C library has a twin of fastpath.go, which works on the fields that have the
// tag c. A change to what those mean needs a change to capi/fast: see docs/internals/fast-path.md.

// SharedTypes returns the structs that C reaches only through opaque pointers.
func SharedTypes() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[operation](), reflect.TypeFor[message](), reflect.TypeFor[peer]()}
}

// SharedConstants returns the numbers that C needs, by their names there.
func SharedConstants() map[string]int {
	constants := map[string]int{
		"ROLE_RECEIVING": int(receiving), "STAGE_QUEUED": int(queued), "MODE_STANDARD": int(Standard),
		"FORM_CREDITED": int(credited), "FORM_POOLED": int(pooled), "COLLECTIVE_BIT": int(collectiveBit),
		"MESSAGE_OVERHEAD": messageOverhead, "KEPT_BUFFER_BYTES": keptBufferBytes, "CREDIT_RETURN_SHIFT": creditReturnShift,
		"QUICK_YIELDS_PER_WAIT": QuickYieldsPerWait, "RECENT_PEERS": recentPeers, "SHORT_LIST": ShortList, "LONG_RECEIVE": longReceive,
		"EAGER_KIND": int(wire.Eager), "EAGER_HEADER": wire.EagerSize,
	}
	maps.Copy(constants, match.SharedConstants())
	return constants
}

// sharedPart returns what a transport or a link lets C work on, or nil.
func sharedPart(of any) unsafe.Pointer {
	if shares, is := of.(interface{ SharedWithC() unsafe.Pointer }); is {
		return shares.SharedWithC()
	}
	return nil
}

// WakeReader follows a frame that C has written to a process that has fallen asleep meanwhile.
func (p *Process) WakeReader(e placement.Endpoint) {
	p.lock()
	defer p.unlock()
	if link, is := p.peerAt(e).link.(interface{ WakeReader() }); is {
		link.WakeReader()
	}
}
