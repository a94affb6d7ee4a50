package wire

// Active messages and their replies have a header of their own.
//
//	0      1   4        8      12   16
//	kind | 0 | source | dest | id | word
//
// The body of a request is the length of its head as a varint, the head, and the data.
const (
	AMPart      Kind = 0x40 + iota // the start of a body, which the next frames go on with
	AMRequest                      // the end of a request's body; if streamed, the data alone
	AMReplyPart                    // bytes of a reply, and more will follow
	AMReply                        // the last bytes of a reply; if streamed, all of it
	AMError                        // in place of a reply: the text of an error
	OOB                            // the end of a body that is an out-of-band message
)

// AMSize is the size of an AMHeader, which leaves as much of a cell as an Eager header does.
const AMSize = EagerSize

// AMHeader is a decoded header of those kinds.
type AMHeader struct {
	Kind   Kind
	Source int32  // the origin's rank in the group of the object
	Dest   int32  // the target's rank in its world
	ID     uint32 // names the request at the origin; 0 if it wants no reply
	Word   uint64 // the handler's context, a reply's offset, an error's class, or a topic
}

// IsAM reports whether a header is meant as an AMHeader.
func IsAM(b []byte) bool { return len(b) > 0 && AMPart <= Kind(b[0]) && Kind(b[0]) <= OOB }

// Encode writes h into space and returns the part used.
func (h *AMHeader) Encode(space *[FullSize]byte) []byte {
	le.PutUint64(space[0:], uint64(h.Kind)|uint64(h.Source)<<32)
	le.PutUint64(space[8:], uint64(uint32(h.Dest))|uint64(h.ID)<<32)
	le.PutUint64(space[16:], h.Word)
	return space[:AMSize]
}

// Parse reads what Encode wrote, unless a rank is negative.
func (h *AMHeader) Parse(b []byte) error {
	if len(b) != AMSize || !IsAM(b) || le.Uint32(b) != uint32(b[0]) {
		return ErrMalformed
	}
	*h = AMHeader{Kind(b[0]), int32(le.Uint32(b[4:])), int32(le.Uint32(b[8:])), le.Uint32(b[12:]), le.Uint64(b[16:])}
	if h.Source|h.Dest < 0 {
		return ErrMalformed
	}
	return nil
}
