// Package circuit is the protocol that members and gateways speak. It does no I/O.
//
// A circuit is a byte stream between two members of different sites, along a
// path of the plan. It is made of one segment for each hop. A port carries the
// segments of one hop, each with flow control of its own, so that a circuit
// whose reader has stopped holds up no other.
//
// A circuit may break anywhere. What it carries must be kept by its ends.
package circuit

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// HeaderSize is the length of a frame's header. Numbers are little-endian.
//
//	kind:1 segment:4 value:4
const HeaderSize = 9

// MaxBody is the longest body of a frame.
const MaxBody = 64 << 10

type kind uint8

const (
	kindOpen    kind = 1 + iota // the body says where to, as a Request does
	kindOpened                  // the far member has accepted
	kindData                    // the body is the next bytes
	kindCredit                  // value more bytes may be sent
	kindWant                    // the sender has data and no credit
	kindReclaim                 // unused credit is wanted back
	kindReturn                  // value bytes of credit will not be used
	kindClose                   // value and body are a Reason
	kindHello                   // of no segment; a member's first frame, with its address
)

func malformed(format string, args ...any) error {
	return fmt.Errorf("it sent malformed data: "+format, args...)
}

// A Request asks for a circuit.
type Request struct {
	From, To Member
	Gateway  int   // the first of the path
	Links    []int // of the path
}

// from:4 to:4 gateway:2, and link:2 for each
const requestSize = 10

// Encode returns the body with which a segment of the circuit is opened.
func (r Request) Encode() []byte {
	data := binary.LittleEndian.AppendUint32(nil, uint32(r.From))
	data = binary.LittleEndian.AppendUint32(data, uint32(r.To))
	for _, index := range append([]int{r.Gateway}, r.Links...) {
		data = binary.LittleEndian.AppendUint16(data, uint16(index))
	}
	return data
}

// ParseRequest is the inverse of Request.Encode.
func ParseRequest(data []byte) (Request, error) {
	if len(data) <= requestSize || len(data)%2 != 0 {
		return Request{}, malformed("a request of %d bytes", len(data))
	}
	r := Request{
		From: Member(binary.LittleEndian.Uint32(data)), To: Member(binary.LittleEndian.Uint32(data[4:])),
		Gateway: int(binary.LittleEndian.Uint16(data[8:])),
	}
	for rest := data[requestSize:]; len(rest) > 0; rest = rest[2:] {
		r.Links = append(r.Links, int(binary.LittleEndian.Uint16(rest)))
	}
	return r, nil
}

// A Reason says why a circuit ends.
type Reason struct {
	Code Code
	Link int    // of the path, for the codes that blame one
	Text string // for people
}

// Code is what the member at the other end should make of a Reason.
type Code uint8

// The codes.
const (
	Left    Code = iota // the peer has closed or given up; nothing will reach it
	Spare               // the peer has a circuit that is as good
	Refused             // the request breaks the plan
	Broken              // the link has broken, and may come back
	Absent              // the link, or the peer behind it, has not appeared so far
	Dead                // the link, or the peer's hop behind it, is lost
)

const maxText = 2000

func (r Reason) encode() (value uint32, body []byte) {
	return uint32(r.Code) | uint32(r.Link)<<8, []byte(r.Text[:min(len(r.Text), maxText)])
}

func parseReason(value uint32, body []byte) (Reason, error) {
	r := Reason{Code(value), int(value >> 8), strings.ToValidUTF8(string(body), "")}
	if r.Code > Dead {
		return Reason{}, malformed("a reason of code %d", r.Code)
	}
	return r, nil
}
