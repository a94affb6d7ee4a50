package peernet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/navette-mpi/navette/internal/base/placement"
)

// hello is the first thing that each end says. Its form never changes, so
// that unlike versions can name each other.
type hello struct {
	Mark    [8]byte
	Version [32]byte // padded with zeros
	Flags   uint8
	Role    Role
	Job     placement.Job
	Index   int32
	Nonce   [24]byte
}

const (
	wantsEncryption = 1 << iota
	lacksDescriptors
)

var (
	helloMark = [8]byte([]byte("navette\n"))
	helloSize = binary.Size(hello{})

	errStranger = errors.New("something other than Navette answers")
)

func (h hello) name() Name { return Name{h.Role, h.Job, h.Index} }

func (h hello) version() string { return string(bytes.TrimRight(h.Version[:], "\x00")) }

func (h hello) encode() []byte {
	data, err := binary.Append(nil, binary.LittleEndian, h)
	if err != nil {
		panic(err) // hello has a fixed size
	}
	return data
}

// readHello stops at the first bytes that show the other end to be a stranger.
func readHello(r io.Reader) (h hello, _ error) {
	data := make([]byte, helloSize)
	n, err := io.ReadAtLeast(r, data, len(helloMark))
	if err != nil {
		return h, err
	}
	if !bytes.HasPrefix(data, helloMark[:]) {
		return h, errStranger
	}
	if _, err := io.ReadFull(r, data[n:]); err != nil {
		return h, err
	}
	_, err = binary.Decode(data, binary.LittleEndian, &h)
	return h, err
}
