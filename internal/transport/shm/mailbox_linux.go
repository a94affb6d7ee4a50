package shm

import (
	"sync/atomic"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/sharedmem"
)

// A mailbox is the memory that a process shares with all its peers: a control block, and a
// pool of fragments.
//
// A writer fills a fragment of its own, and links it into the reader's inbound queue with one
// compare-and-swap. Until then the reader knows nothing of it, so a writer that stops halfway
// is in nobody's way. The reader takes the whole queue at once, and returns each fragment to
// its owner in the same manner.
type mailbox struct {
	*mailboxControl
	memory sharedmem.Memory
}

// mailboxControl has a pair of lines for each field, as processors fetch lines in pairs.
type mailboxControl struct {
	inbound  stack // of references
	_        [2*lineSize - 8]byte
	returned stack // of offsets
	_        [2*lineSize - 8]byte
	asleep   atomic.Uint32 // the doorbell word
	_        [2*lineSize - 4]byte
	presence atomic.Uint32
	_        [2*lineSize - 4]byte
	pulse    atomic.Uint32 // grows whenever anybody finds the owner alive
}

func mailboxIn(memory sharedmem.Memory) mailbox {
	return mailbox{(*mailboxControl)(unsafe.Pointer(&memory.Bytes[0])), memory}
}

// A stack names its newest fragment, or is 0. Nothing is popped, so no name can come back unnoticed.
type stack struct{ atomic.Uint64 }

func (s *stack) push(f *fragment, name uint64) {
	for f.older = s.Load(); !s.CompareAndSwap(f.older, name); {
		f.older = s.Load()
	}
}

// A reference names a fragment in a queue: the number that the reader has given its writer, and its offset.
func reference(writer, offset uint32) uint64 { return uint64(writer)<<32 | uint64(offset) }

// A fragment is the first line of a frame in a queue. A body that does not fit follows it.
type fragment struct {
	older uint64 // the next in its stack
	stamp uint64 // as a cell's, without the number
	room  [fragmentRoom]byte
}

const fragmentRoom = lineSize - 16

// maxBody is the longest body of a fragment, and so of a frame that is not streamed.
const maxBody = 16 << 10

// A class is a size of fragments.
type class uint8

const classes = 5

// copyClass holds a directCopy, and enters no queue.
const copyClass class = classes - 1

// classShapes gives the longest body and the number of each class. Only pages that are touched cost memory.
var classShapes = [classes]struct{ body, count int }{{192, 1024}, {1024 + 64, 256}, {4096 + 64, 128}, {maxBody + 64, 48}, {64, 512}}

// classStarts gives the offset of each class in a mailbox, and then its size.
var classStarts = func() (starts [classes + 1]int) {
	starts[0] = controlSize
	for c, shape := range classShapes {
		starts[c+1] = starts[c] + (lineSize+shape.body)*shape.count
	}
	return starts
}()

var mailboxSize = classStarts[classes]

func classFor(body int) (c class) {
	for body > classShapes[c].body {
		c++
	}
	return c
}

// fragmentAt returns nil if no fragment can lie at the offset.
func (m mailbox) fragmentAt(offset uint32) *fragment {
	if offset < controlSize || offset%lineSize != 0 || uint64(offset)+2*lineSize > uint64(len(m.memory.Bytes)) {
		return nil
	}
	return (*fragment)(unsafe.Pointer(&m.memory.Bytes[offset]))
}

// frameAt returns the room for a frame in a fragment, unless the sizes are impossible.
func (m mailbox) frameAt(offset uint32, header, body int) (headerRoom, bodyRoom []byte, ok bool) {
	f, rest := m.fragmentAt(offset), m.memory.Bytes[offset+lineSize:]
	switch {
	case header > fragmentRoom || body > len(rest):
		return nil, nil, false
	case header+body <= fragmentRoom:
		return f.room[:header], f.room[header:][:body], true
	}
	return f.room[:header], rest[:body], true
}
