package mpi

import (
	"math"
	"sync"
)

// A callName stands for the name of a non-blocking call in a Request, which has room for a byte.
type callName uint8

// alreadyNamed is for a request whose error names its call.
const alreadyNamed callName = 0

var calls struct {
	byName sync.Map
	sync.Mutex
	names [math.MaxUint8 + 1]string
	last  int
}

func callNamed(name string) callName {
	if known, ok := calls.byName.Load(name); ok {
		return known.(callName)
	}
	calls.Lock()
	defer calls.Unlock()
	known, ok := calls.byName.Load(name)
	if !ok {
		calls.last++
		calls.names[calls.last], known = name, callName(calls.last)
		calls.byName.Store(name, known)
	}
	return known.(callName)
}

func (c callName) String() string { return calls.names[c] }
