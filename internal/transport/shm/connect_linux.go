package shm

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/base/version"
	"github.com/navette-mpi/navette/internal/transport"
)

// Two processes connect by greeting each other with their mailboxes. One writes to the
// other's queue only once it has heard that its own mailbox is mapped there, so a reader
// can follow every reference in its queue, whatever has become of the writer.

// A note is what one process tells another over a socket. Notes may overtake each other.
type note struct {
	Kind     noteKind
	Mapped   bool // the sender has the receiver's mailbox
	From, To placement.Process
	Name     name   // of the sender
	Number   uint32 // that the sender has given the receiver
	DataSize uint32 // of a ring
	Handle   sharedmem.Handle
	Proof    [sha256.Size]byte
}

type noteKind uint8

const (
	mailboxNote noteKind = iota // comes with the sender's mailbox
	mappedNote                  // says no more than Mapped
	ringNote                    // comes with a ring for the receiver to write
	recallNote                  // asks for that ring back
	refusalNote                 // is a mailboxNote, returned by one who does not know its sender
)

var noteSize = binary.Size(note{})

func (n note) encode() []byte {
	data, _ := binary.Append(nil, binary.NativeEndian, n) // every field has a fixed size
	return data
}

// proof shows that the sender has the pair's secret and the same frames.
func (n note) proof(secret []byte) (proof [sha256.Size]byte) {
	n.Proof = proof
	return [sha256.Size]byte(transport.Proof(secret, append([]byte("shm "+version.Protocol), n.encode()...)))
}

func (t *Transport) isProven(n note, other placement.Process) bool {
	secret := t.id.SecretWith(other)
	proof := n.proof(secret)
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
	if p.bell != nil {
		t.call(p, note{Kind: mappedNote}, sharedmem.Grant{}, nil)
		return
	}
	p.name, p.bell, p.number = n, &unix.SockaddrUnix{Name: n.doorbell()}, uint32(len(t.numbered))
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
		n.Proof = n.proof(t.id.SecretWith(p.id))
		err := t.sendNote(p.name, n.encode(), g.File)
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
func (t *Transport) answer(data []byte, g sharedmem.Grant, pid int) {
	var n note
	if _, err := binary.Decode(data, binary.NativeEndian, &n); err != nil {
		return
	}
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
func (t *Transport) answerStranger(n note) {
	if n.Kind == mailboxNote {
		n.Kind = refusalNote
		t.goroutines.Go(func() { _ = t.sendNote(n.Name, n.encode(), nil) })
		return
	}
	if n.Kind = mailboxNote; n.From == t.id.Self && t.isProven(n, n.To) {
		t.host.Lock()
		defer t.host.Unlock()
		t.end(t.peer(n.To), errRefused)
	}
}

func (t *Transport) connect(p *peer, n note, memory sharedmem.Memory, pid int) {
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
