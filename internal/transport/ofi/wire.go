package ofi

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
)

// version covers all that is in this file. Numbers are little-endian.
const version = 1

var le = binary.LittleEndian

// An address says where a process is, and what it can receive.
type address struct {
	Version  int
	Provider string
	Name     []byte // of its endpoint
	Listener string // where it proves to be alive

	Mailbox, Pool int // the largest bodies
	Credits       int
}

func (a address) encode() []byte {
	text, _ := json.Marshal(a) // it has nothing that could fail
	return text
}

func parseAddress(text []byte) (a address, _ error) {
	switch err := json.Unmarshal(text, &a); {
	case err != nil:
		return a, fmt.Errorf("its address is unreadable: %w", err)
	case a.Version != version:
		return a, fmt.Errorf("it speaks version %d over libfabric, and this process version %d", a.Version, version)
	case len(a.Name) == 0 || a.Mailbox < descriptorSize || a.Pool < max(a.Mailbox, transport.MinBody) || a.Credits < 1:
		return a, errors.New("its address is incomplete")
	}
	return a, nil
}

// Reaches reports whether the processes with two addresses use the same provider.
func Reaches(own, other []byte) bool {
	ours, _ := parseAddress(own)
	theirs, _ := parseAddress(other)
	return ours.Provider == theirs.Provider
}

// tokenFor returns what proves that a packet goes between two members of a job.
func tokenFor(secret []byte, from, to placement.Process) uint64 {
	return le.Uint64(transport.Proof(secret, fmt.Appendf(nil, "ofi %d: %d.%d to %d.%d", version, from.Job, from.Index, to.Job, to.Index)))
}

// A head begins a packet. Records follow if it is numbered.
type head struct {
	flags    uint32
	from     int32
	token    uint64
	sequence uint32 // numbered packets sent before this one
	ack      uint32 // numbered packets received
}

const headSize = 24

const (
	numbered = 1 << iota
	wantsAck // as soon as all before it have arrived
	goodbye
)

func (h head) encode(packet []byte) {
	le.PutUint32(packet, h.flags)
	le.PutUint32(packet[4:], uint32(h.from))
	le.PutUint64(packet[8:], h.token)
	le.PutUint32(packet[16:], h.sequence)
	le.PutUint32(packet[20:], h.ack)
}

// parseHead needs headSize bytes.
func parseHead(packet []byte) head {
	return head{le.Uint32(packet), int32(le.Uint32(packet[4:])), le.Uint64(packet[8:]), le.Uint32(packet[16:]), le.Uint32(packet[20:])}
}

// A record is its kind, the lengths of header and body, and those two.
type record struct {
	kind         recordKind
	header, body []byte
}

type recordKind uint8

const (
	hello recordKind = iota + 1 // the body is the sender's address
	frame                       // as given to Send

	// A streamed frame's header, and a descriptor of its id and size as the body.
	announceCopy // a copied record follows
	announceGet  // the descriptor names the memory to read
	announcePut  // the sender waits for grants

	// The header is a descriptor with a stream's id.
	copied  // the body is the stream's
	granted // the memory to which the range is to be written
	written // that range is there
	done    // the receiver needs no more
)

const (
	recordHeadSize = 6
	piggybackSize  = 128 // the room in a large packet for small records before its own
	packetOverhead = headSize + piggybackSize + recordHeadSize + transport.MaxHeader
)

func (a address) packetSize(c class) int {
	if c == poolClass {
		return a.Pool + packetOverhead
	}
	return a.Mailbox + packetOverhead - piggybackSize
}

func (r record) size() int { return recordHeadSize + len(r.header) + len(r.body) }

func (r record) appendTo(packet []byte) []byte {
	packet = le.AppendUint32(append(packet, byte(r.kind), byte(len(r.header))), uint32(len(r.body)))
	return append(append(packet, r.header...), r.body...)
}

var errMalformed = errors.New("it has sent a malformed packet")

func parseRecord(records []byte) (r record, rest []byte, _ error) {
	if len(records) < recordHeadSize {
		return r, nil, errMalformed
	}
	header, body, rest := int(records[1]), le.Uint32(records[2:]), records[recordHeadSize:]
	if header > transport.MaxHeader || uint64(header)+uint64(body) > uint64(len(rest)) {
		return r, nil, errMalformed
	}
	end := header + int(body)
	return record{recordKind(records[0]), rest[:header:header], rest[header:end:end]}, rest[end:], nil
}

// A descriptor speaks of a range of a stream.
type descriptor struct {
	id           uint64
	offset, size int
	remote       fabric.Remote
}

const descriptorSize = 40

func (n descriptor) encode() (encoded [descriptorSize]byte) {
	for i, word := range [...]uint64{n.id, uint64(n.offset), uint64(n.size), n.remote.Address, n.remote.Key} {
		le.PutUint64(encoded[8*i:], word)
	}
	return encoded
}

func parseDescriptor(encoded []byte) (descriptor, error) {
	const maxInt = uint64(^uint(0) >> 1)
	if len(encoded) != descriptorSize || le.Uint64(encoded[8:]) > maxInt || le.Uint64(encoded[16:]) > maxInt {
		return descriptor{}, errMalformed
	}
	return descriptor{
		le.Uint64(encoded), int(le.Uint64(encoded[8:])), int(le.Uint64(encoded[16:])),
		fabric.Remote{Address: le.Uint64(encoded[24:]), Key: le.Uint64(encoded[32:])},
	}, nil
}
