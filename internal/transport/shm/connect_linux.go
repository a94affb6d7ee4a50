package shm

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"hash"
	"sync"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/base/version"
)

// Two processes connect by greeting each other with their mailboxes. One writes to the
// other's queue only once it has heard that its own mailbox is mapped there, so a reader
// can follow every reference in its queue, whatever has become of the writer.

// A note is what one process tells another over a socket. Notes may overtake each other.
type note struct {
	Handle   sharedmem.Handle
	DataSize uint64 // of a ring
	From, To placement.Process
	Number   uint32 // that the sender has given the receiver
	Name     name   // of the sender
	Kind     noteKind
	Mapped   bool              // the sender has the receiver's mailbox
	Proof    [sha256.Size]byte // of all that precedes it
}

type noteKind uint8

const (
	mailboxNote noteKind = iota // comes with the sender's mailbox
	mappedNote                  // says no more than Mapped
	ringNote                    // comes with a ring for the receiver to write
	recallNote                  // asks for that ring back
	refusalNote                 // is a mailboxNote, returned by one who does not know its sender
)

// bytes is sound since a note has neither pointers nor padding, and both ends have one architecture.
func (n *note) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(n)), unsafe.Sizeof(*n)) }

// A prover keeps its memory between notes, of which each new peer takes several.
type prover struct {
	mu          sync.Mutex
	secret, sum []byte
	mac         hash.Hash
}

var purpose = []byte("shm " + version.Protocol)

// proof shows that the sender of a note has the pair's secret and the same frames.
func (p *prover) proof(n *note, secret []byte) [sha256.Size]byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.mac == nil || !hmac.Equal(secret, p.secret) {
		p.secret, p.mac = secret, hmac.New(sha256.New, secret)
	}
	p.mac.Reset()
	p.mac.Write(purpose)
	p.mac.Write(n.bytes()[:unsafe.Offsetof(n.Proof)])
	p.sum = p.mac.Sum(p.sum[:0])
	return [sha256.Size]byte(p.sum)
}

func (t *Transport) isProven(n *note, other placement.Process) bool {
	secret := t.id.SecretWith(other)
	proof := t.prover.proof(n, secret)
	return secret != nil && hmac.Equal(proof[:], n.Proof[:])
}

var (
	errEnded   = errors.New("its process has ended")
	errRefused = errors.New("it does not take this process for one of its job")
)

func (p *peer) mapped() bool { return p.mailbox.mailboxControl != nil }

func (p *peer) connected() bool { return p.hasOurs && p.mapped() }

// greet sends the mailbox to a peer that has not had it, and otherwise says that its own is mapped.
func (t *Transport) greet(p *peer, n name) {
	if p.greeted {
		t.call(p, note{Kind: mappedNote}, sharedmem.Grant{}, nil)
		return
	}
	p.name, p.greeted, p.number = n, true, uint32(len(t.numbered))
	t.numbered, t.check.watched = append(t.numbered, p), append(t.check.watched, p)
	if t.armed != 0 {
		t.keepChecking()
	}
	t.call(p, note{Kind: mailboxNote}, t.mailboxGrant, nil)
}

// call sends a note in the background, and then calls done unless that is nil.
func (t *Transport) call(p *peer, n note, g sharedmem.Grant, done func()) {
	n.Mapped, n.From, n.To, n.Number, n.Handle = p.mapped(), t.id.Self, p.id, p.number, g.Handle
	n.Name, _ = t.address.split()
	t.goroutines.Go(func() {
		n.Proof = t.prover.proof(&n, t.id.SecretWith(p.id))
		err := t.sendNote(p.name, n.bytes(), g.File)
		if done != nil {
			done()
		}
		if err != nil {
			t.host.Lock()
			defer t.host.Unlock()
			t.end(p, err)
		}
	})
}

// answer acts on a note from a process of this user. It is called without the lock.
func (t *Transport) answer(n *note, g sharedmem.Grant, pid int) {
	if n.Kind == refusalNote || n.To != t.id.Self || !t.isProven(n, n.From) {
		t.answerStranger(n)
		return
	}
	var memory sharedmem.Memory
	var err error
	switch g.Handle = n.Handle; n.Kind {
	case mailboxNote:
		// Another job is not admitted, since its common ancestor with this one may be that of the whole system.
		if t.singleCopy && pid > 0 && t.id.Contacts == nil {
			sharedmem.AllowPtrace(pid)
		}
		memory, err = g.Map(mailboxSize)
	case ringNote:
		memory, _ = g.Map(ringSize(int(n.DataSize))) // or else it is declined
	default:
	}
	t.host.Lock()
	defer t.host.Unlock()
	switch p := t.peer(n.From); {
	case resource.IsExhausted(err):
		t.end(t.peer(t.id.Self), err)
	case err != nil:
		t.end(p, err)
	case t.closed || p.cause != nil || n.Kind == mailboxNote && p.mapped():
		_ = memory.Unmap() // a failure only keeps the memory
	case n.Kind == ringNote || n.Kind == recallNote:
		p.writer.orderSwitch(ringSwitch{due: true, memory: memory, dataSize: int(n.DataSize)})
	default:
		t.connect(p, n, memory, pid)
	}
}

// answerStranger refuses a greeting, so that its sender does not wait for ever, and takes such a refusal.
func (t *Transport) answerStranger(n *note) {
	if n.Kind == mailboxNote {
		n.Kind = refusalNote
		t.goroutines.Go(func() { _ = t.sendNote(n.Name, n.bytes(), nil) })
		return
	}
	if n.Kind = mailboxNote; n.From == t.id.Self && t.isProven(n, n.To) {
		t.host.Lock()
		defer t.host.Unlock()
		t.end(t.peer(n.To), errRefused)
	}
}

func (t *Transport) connect(p *peer, n *note, memory sharedmem.Memory, pid int) {
	p.hasOurs, p.ourNumber = p.hasOurs || n.Mapped, n.Number
	if n.Kind == mailboxNote {
		p.mailbox, p.pid, p.mayCopy = mailboxIn(memory), pid, p.mayCopy && pid > 0
		p.fromBack = bytes.Compare(t.address[:len(n.Name)], n.Name[:]) > 0
		p.reader.Receiver = t.host.Receiver(p.id)
		t.greet(p, n.Name)
	}
	// The first frames leave now, as their sender may not poll for long.
	if w := &p.writer; p.connected() && !w.idle() {
		w.flushBacklog()
		t.host.Wake()
	}
}
