package gpu

import (
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"sync"
)

// Mapping another process's allocation takes far longer than a copy, so mappings are kept. They
// hold the memory even once its owner has freed it. The owner finds that out when it next exports
// something new, and begins a generation; its peers then drop all that they have of the last.

// mostExports bounds a generation, and with it each peer's mappings.
const mostExports = 256

// A key is what Export gives a peer.
type key struct {
	Process, Generation uint64
	Allocation          uint64
	Offset, Size        uint64
	Handle              Handle
}

type export struct {
	base   uintptr
	handle Handle
	ok     bool
}

var exports = struct {
	sync.Mutex
	process, generation uint64
	byID                map[uint64]export
}{process: rand.Uint64(), byID: map[uint64]export{}}

// imports are the mappings of one process's allocations. A base of 0 is one that failed.
type imports struct {
	generation uint64
	bases      map[uint64]uintptr
}

// importing guards those, and keeps a mapping while it is copied to.
var importing sync.Mutex

// allocationOf returns the one that holds all of some memory.
func allocationOf(address uintptr, size int) (Allocation, bool) {
	a, found := driver.Find(address)
	return a, found && a.roomAt(address) >= size
}

func (device) Export(address uintptr, size int) []byte {
	a, found := allocationOf(address, size)
	if !found || !a.Shareable {
		return nil
	}
	exports.Lock()
	defer exports.Unlock()
	e, known := exports.byID[a.ID]
	if !known {
		forgetFreed()
		e.base = a.Base
		e.handle, e.ok = driver.Export(a)
		exports.byID[a.ID] = e
	}
	if !e.ok {
		return nil
	}
	encoded, _ := binary.Append(nil, binary.LittleEndian, // its size is fixed
		&key{exports.process, exports.generation, a.ID, uint64(address - a.Base), uint64(size), e.handle})
	return encoded
}

func forgetFreed() {
	before := len(exports.byID)
	maps.DeleteFunc(exports.byID, func(id uint64, e export) bool {
		a, found := driver.Find(e.base)
		return !found || a.ID != id || before == mostExports
	})
	if len(exports.byID) < before {
		exports.generation++
	}
}

func (device) Push(encoded []byte, from uintptr, size int) bool {
	var k key
	if n, err := binary.Decode(encoded, binary.LittleEndian, &k); err != nil || n != len(encoded) || k.Size != uint64(size) {
		return false
	}
	a, found := allocationOf(from, size)
	if !found {
		return false
	}
	c := contextOf(a)
	importing.Lock()
	defer importing.Unlock()
	base := c.mapping(&k)
	if base != 0 {
		c.copy(base+uintptr(k.Offset), from, size)
	}
	return base != 0
}

func (c *context) mapping(k *key) uintptr {
	known := c.imports[k.Process]
	if known == nil {
		known = &imports{bases: map[uint64]uintptr{}}
		c.imports[k.Process] = known
	}
	if known.generation != k.Generation {
		for _, base := range known.bases {
			if base != 0 {
				driver.Unmap(c.Context, base)
			}
		}
		clear(known.bases)
		known.generation = k.Generation
	}
	base, tried := known.bases[k.Allocation]
	if !tried {
		base = driver.Import(c.Context, k.Handle)
		known.bases[k.Allocation] = base
	}
	return base
}

func (device) Copy(to, from uintptr, size int) bool {
	_, foundTo := allocationOf(to, size)
	a, foundFrom := allocationOf(from, size)
	if foundTo && foundFrom {
		contextOf(a).copy(to, from, size)
	}
	return foundTo && foundFrom
}

func (c *context) copy(to, from uintptr, size int) {
	k := c.borrow() // for its stream
	count(&BytesDirect, size)
	driver.Enqueue(k.stream, to, from, size)
	k.busy = true
	k.giveBack()
}
