package rma

import (
	"bytes"
	"encoding/binary"
	"runtime"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// An order is the head of a call to a target's server: three bytes and, for an
// access, four varints and perhaps a datatype. An access carries its data in wire form.
//
//	verb | ground | operator | disp | count | offset | size | layout
//	verb | lock and urgency | mode
type order struct {
	verb  verb
	claim claim // of the verbs on locks

	ground       ground
	operator     operator
	disp, count  int
	offset, size int    // of the piece, within the wire form of the whole access
	layout       []byte // describes the datatype; empty for that of the origin's last order
}

type verb uint8

const (
	putVerb        verb = iota
	getVerb             // the answer is the data
	accumulateVerb      // likewise, if one is asked for
	describeVerb        // the answer is a description
	confirmVerb         // the answer says that earlier orders are done, or why one was not
	unlockVerb          // confirms too
	lockVerb            // answered once it is granted
	queueVerb           // lockVerb from a direct origin
	wakeVerb            // a direct origin has dropped a lock that others wait for
	verbs
)

func (v verb) isAccess() bool { return v <= accumulateVerb }

const urgentBit = 0x80

func (o *order) append(to []byte) []byte {
	if !o.verb.isAccess() {
		name := byte(o.claim.name)
		if o.claim.urgent {
			name |= urgentBit
		}
		return append(to, byte(o.verb), name, byte(o.claim.mode))
	}
	to = append(to, byte(o.verb), byte(o.ground), byte(o.operator))
	for _, value := range [...]int{o.disp, o.count, o.offset, o.size} {
		to = binary.AppendVarint(to, int64(value))
	}
	return append(to, o.layout...)
}

var errBadOrder = fault.New(fault.Intern, "a peer sent a malformed one-sided operation")

func (o *order) parse(head []byte) error {
	if len(head) < 3 || verb(head[0]) >= verbs {
		return errBadOrder
	}
	if o.verb = verb(head[0]); !o.verb.isAccess() {
		o.claim = claim{lockName(head[1] &^ urgentBit), lockMode(head[2]), head[1]&urgentBit != 0}
		if o.claim.name >= lockNames || o.claim.mode >= lockModes {
			return errBadOrder
		}
		return nil
	}
	o.ground, o.operator, head = ground(head[1]), operator(head[2]), head[3:]
	var values [4]int
	for i := range values {
		value, n := binary.Varint(head)
		if n <= 0 || o.operator >= operators {
			return errBadOrder
		}
		if values[i], head = int(value), head[n:]; int64(values[i]) != value {
			return fault.New(fault.RMARange, "a displacement or count of %d is beyond what the target can address", value)
		}
	}
	o.disp, o.count, o.offset, o.size, o.layout = values[0], values[1], values[2], values[3], head
	return nil
}

// A description is what a target tells of its memory: two varints, and if there
// is a key for direct access, the name of its architecture, a zero and the key.
type description struct {
	bounds
	key []byte
}

const maxDescription = 256

func (d *description) encode() []byte {
	data := binary.AppendVarint(binary.AppendVarint(nil, d.size), d.unit)
	if d.key != nil {
		data = append(append(data, architecture...), d.key...)
	}
	return data
}

const architecture = runtime.GOARCH + "\x00"

// parse drops the key of an unlike architecture, whose memory is laid out otherwise.
func (d *description) parse(data []byte) error {
	for _, figure := range []*int64{&d.size, &d.unit} {
		n := 0
		if *figure, n = binary.Varint(data); n <= 0 || *figure < 0 {
			return errBadOrder
		}
		data = data[n:]
	}
	if d.unit == 0 {
		return errBadOrder
	}
	if key, alike := bytes.CutPrefix(data, []byte(architecture)); alike {
		d.key = key
	}
	return nil
}
