package format

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// The ways in which a file cannot be read.
var (
	ErrForeign = errors.New("not a Navette trace")
	ErrNewer   = errors.New("written by a newer Navette")
	ErrDamaged = errors.New("damaged")

	// ErrCut ends the records of a process that was killed, or whose disk was full.
	ErrCut = errors.New("cut short")
)

// MaxWorldSize is the largest job whose trace is read.
const MaxWorldSize = 1 << 21

// A Record is an inner event, an Enter, a Leave, a ClockOffset, an Alive or a step of a Part.
// Only Kind, Time and the fields that were given to the Writer have a meaning.
type Record struct {
	Event
	Time    time.Duration
	Span    Span
	Site    SiteID
	Members int
	Leader  int
	Part    *Part // of a PartStart, until the next one
	PartID  PartID
	Offset  time.Duration
}

// A Reader reads the trace of a process, one block at a time. It checks that
// ranks belong to the process, that sites are defined, and that spans pair up.
type Reader struct {
	Version uint32
	Header  Header
	Sites   []Site // those read so far, by SiteID

	part    Part
	parts   PartID
	lists   [2][]Block // for the next Part
	in      io.Reader
	buffer  []byte
	rest    []byte // of the current block
	blockAt int64
	read    int64
	partial bool // the current block is cut, and so unchecked
	bad     bool // the current record is malformed
	last    history
	open    []bool // by span
}

// NewReader reads the header. A file that ends before its header gives ErrCut.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: in}
	preamble, err := r.fill(preambleSize)
	switch {
	case err != nil:
		return nil, err
	case !strings.HasPrefix(magic, string(preamble[:min(len(preamble), len(magic))])):
		return nil, ErrForeign
	case len(preamble) < preambleSize:
		return nil, ErrCut
	}
	switch r.Version = binary.LittleEndian.Uint32(preamble[len(magic):]); {
	case r.Version > Version:
		return nil, fmt.Errorf("%w: it has format %d, and this one reads up to format %d", ErrNewer, r.Version, Version)
	case r.Version == 0:
		return nil, r.damaged("format 0")
	}
	if err := r.nextBlock(); err != nil {
		return nil, err
	}
	h := &r.Header
	h.Job = r.word()
	h.WorldSize = r.below(MaxWorldSize + 1)
	h.FirstRank = r.below(h.WorldSize)
	h.Ranks = r.below(h.WorldSize - h.FirstRank + 1)
	h.Origin, h.Modelled = time.Unix(0, r.number()), r.below(2) == 1
	h.Host, h.Program = r.text(), r.text()
	if r.Version > 1 {
		h.Site, h.Cores = r.text(), r.below(MaxWorldSize)
	}
	if r.bad || h.Ranks == 0 {
		return nil, r.malformed("an impossible header")
	}
	return r, nil
}

// BytesRead returns how much of the file has been taken.
func (r *Reader) BytesRead() int64 { return r.read }

// Next reads a record. After the last one it returns io.EOF or ErrCut.
func (r *Reader) Next(record *Record) error {
	for {
		for len(r.rest) == 0 {
			if err := r.nextBlock(); err != nil {
				return err
			}
		}
		first := r.byte()
		kind := Kind(first & kindMask)
		switch {
		case kind <= Enter:
			r.changes(first, record)
		case kind == Leave:
			record.Kind, record.Time, record.Span = kind, r.advance(), r.toggle(false)
		case kind == ClockOffset:
			record.Kind, record.Time, record.Offset = kind, r.advance(), time.Duration(r.number())
		case kind == Alive:
			record.Kind, record.Time = kind, r.advance()
		case kind == PartStart:
			r.startPart(first, record)
		case kind == PartComplete, kind == PartNotice:
			record.Kind, record.Time, record.PartID = kind, r.advance(), r.parts-1-PartID(r.below(int(r.parts)))
		case kind == blockList:
			r.listBlocks(first)
		case kind == siteDefinition:
			r.Sites = append(r.Sites, Site{
				Class: Class(r.below(int(classes))), Line: int(r.number()), Name: r.text(), File: r.text(), Function: r.text(),
			})
		case kind == end:
			return io.EOF
		default:
			r.bad = true
		}
		if r.bad {
			return r.malformed("an impossible record")
		}
		if kind != siteDefinition && kind != blockList {
			return nil
		}
	}
}

func (r *Reader) changes(first byte, record *Record) {
	mask, last := r.byte(), &r.last
	record.Time = r.advance()
	for i := range last.fields {
		if mask&(1<<i) != 0 {
			last.fields[i] += r.number()
		}
	}
	if mask&contextChanged != 0 {
		slot := r.byte()
		if mask&contextNew != 0 {
			last.contexts[slot] = r.word()
		}
		last.context = last.contexts[slot]
	}
	record.Event = Event{
		Kind: Kind(first & kindMask), Send: first&flagSend != 0, Internal: first&flagInternal != 0, Synchronous: first&flagSynchronous != 0,
		Rank: int(last.fields[fieldRank]), Request: uint64(last.fields[fieldRequest]), Context: last.context,
		Source: int(last.fields[fieldSource]), Peer: int(last.fields[fieldPeer]),
		Tag: int(last.fields[fieldTag]), Bytes: int(last.fields[fieldBytes]),
	}
	if record.Kind == Enter {
		record.Members, record.Span, record.Site = record.Source, r.toggle(true), SiteID(r.below(len(r.Sites)))
		if record.Leader = 0; record.Members != 0 && r.Version > 1 {
			record.Leader = int(r.number())
		}
	}
	if h := &r.Header; record.Kind != RequestNotify && (record.Rank < h.FirstRank || record.Rank >= h.FirstRank+h.Ranks) {
		r.bad = true
	}
}

// toggle reads a span, which opens or closes.
func (r *Reader) toggle(open bool) Span {
	span := r.below(len(r.open) + 1)
	if span == len(r.open) {
		r.open = append(r.open, false)
	}
	r.bad = r.bad || r.open[span] == open
	r.open[span] = open
	return Span(span)
}

func (r *Reader) nextBlock() error {
	r.blockAt = r.read
	header, err := r.fill(blockHeaderSize)
	if err != nil {
		return err
	}
	if len(header) < blockHeaderSize {
		return ErrCut
	}
	length, sum := binary.LittleEndian.Uint32(header), binary.LittleEndian.Uint32(header[4:])
	if checksum(header[:8]) != binary.LittleEndian.Uint32(header[8:]) || length > blockSize+maxRecord {
		return r.damaged("no block starts there")
	}
	if r.rest, err = r.fill(int(length)); err != nil {
		return err
	}
	if r.partial = len(r.rest) < int(length); !r.partial && checksum(r.rest) != sum {
		return r.damaged("the block's checksum is wrong")
	}
	return nil
}

// fill reads n bytes, or fewer at the end of the file. They are valid until the next call.
func (r *Reader) fill(n int) ([]byte, error) {
	r.buffer = slices.Grow(r.buffer[:0], n)
	n, err := io.ReadFull(r.in, r.buffer[:n])
	r.read += int64(n)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return r.buffer[:n], err
}

func (r *Reader) malformed(what string) error {
	if r.partial {
		return ErrCut
	}
	return r.damaged("the block holds " + what)
}

func (r *Reader) damaged(why string) error {
	return fmt.Errorf("%w at byte %d: %s", ErrDamaged, r.blockAt, why)
}

func (r *Reader) advance() time.Duration {
	r.last.time += r.number()
	return time.Duration(r.last.time)
}

func (r *Reader) number() int64 {
	value, n := binary.Varint(r.rest)
	if n <= 0 {
		r.bad = true
		return 0
	}
	r.rest = r.rest[n:]
	return value
}

// below reads a number from 0 up to but not including limit.
func (r *Reader) below(limit int) int {
	value := r.number()
	if value < 0 || value >= int64(limit) {
		r.bad = true
		return 0
	}
	return int(value)
}

// take returns the next n bytes, or zeros if the block has too few.
func (r *Reader) take(n int) []byte {
	if n > len(r.rest) {
		r.bad = true
		return make([]byte, n)
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *Reader) byte() byte   { return r.take(1)[0] }
func (r *Reader) word() uint64 { return binary.LittleEndian.Uint64(r.take(8)) }
func (r *Reader) text() string { return string(r.take(r.below(maxText + 1))) }
