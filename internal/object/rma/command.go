package rma

import (
	"bytes"
	"encoding/binary"
	"runtime"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// A command is the head of a call to a target's server: three bytes and, for an
// access, four varints and perhaps a datatype. An access carries its data in wire form.
//
//	opcode | accessRight | operator | disp | count | offset | size | layout
//	opcode | lock and urgency | mode
type command struct {
	opcode      opcode
	lockRequest lockRequest // of the opcodes on locks

	accessRight  accessRight
	operator     operator
	disp, count  int
	offset, size int    // of the piece, within the wire form of the whole access
	layout       []byte // describes the datatype; empty for that of the origin's last command
}

type opcode uint8

const (
	opPut        opcode = iota
	opGet               // the answer is the data
	opAccumulate        // likewise, if one is asked for
	opDescribe          // the answer is a description
	opConfirm           // the answer says that earlier commands are done, or why one was not
	opUnlock            // confirms too
	opLock              // answered once it is granted
	opQueue             // opLock from a direct origin
	opWake              // a direct origin has dropped a lock that others wait for
	opcodes
)

func (v opcode) isAccess() bool { return v <= opAccumulate }

const urgentBit = 0x80

func (o *command) append(to []byte) []byte {
	if !o.opcode.isAccess() {
		name := byte(o.lockRequest.name)
		if o.lockRequest.urgent {
			name |= urgentBit
		}
		return append(to, byte(o.opcode), name, byte(o.lockRequest.mode))
	}
	to = append(to, byte(o.opcode), byte(o.accessRight), byte(o.operator))
	for _, value := range [...]int{o.disp, o.count, o.offset, o.size} {
		to = binary.AppendVarint(to, int64(value))
	}
	return append(to, o.layout...)
}

var errBadCommand = fault.New(fault.Intern, "a peer sent a malformed one-sided operation")

func (o *command) parse(head []byte) error {
	if len(head) < 3 || opcode(head[0]) >= opcodes {
		return errBadCommand
	}
	if o.opcode = opcode(head[0]); !o.opcode.isAccess() {
		o.lockRequest = lockRequest{lockName(head[1] &^ urgentBit), lockMode(head[2]), head[1]&urgentBit != 0}
		if o.lockRequest.name >= lockNames || o.lockRequest.mode >= lockModes {
			return errBadCommand
		}
		return nil
	}
	o.accessRight, o.operator, head = accessRight(head[1]), operator(head[2]), head[3:]
	var values [4]int
	for i := range values {
		value, n := binary.Varint(head)
		if n <= 0 || o.operator >= operators {
			return errBadCommand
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
			return errBadCommand
		}
		data = data[n:]
	}
	if d.unit == 0 {
		return errBadCommand
	}
	if key, alike := bytes.CutPrefix(data, []byte(architecture)); alike {
		d.key = key
	}
	return nil
}
