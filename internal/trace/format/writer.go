package format

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A Writer writes the trace of a process, from any goroutine, through one buffer
// of fixed size. After a failed write it drops all records; Flush and Close tell why.
type Writer struct {
	mu    sync.Mutex
	out   io.WriteCloser
	block []byte // starts with room for its header
	err   error
	last  history
	sites SiteID
	parts PartID
	open  []bool // by span
	free  []Span
}

// Create starts the process's file in dir, which it makes if need be.
func Create(dir string, header Header) (*Writer, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(dir, fmt.Sprintf("rank-%d%s", header.FirstRank, Extension)))
	if err != nil {
		return nil, err
	}
	return NewWriter(file, header)
}

// NewWriter writes the header to out at once. It closes out if that fails.
func NewWriter(out io.WriteCloser, header Header) (*Writer, error) {
	w := &Writer{out: out, block: make([]byte, blockHeaderSize, blockSize+maxRecord)}
	_, w.err = out.Write(binary.LittleEndian.AppendUint32([]byte(magic), Version))
	w.block = binary.LittleEndian.AppendUint64(w.block, header.Job)
	w.numbers(int64(header.WorldSize), int64(header.FirstRank), int64(header.Ranks),
		header.Origin.UnixNano(), int64(flag(header.Modelled, 1)))
	w.texts(header.Host, header.Program, header.Site)
	w.numbers(int64(header.Cores))
	if err := w.Flush(); err != nil {
		out.Close()
		return nil, err
	}
	return w, nil
}

// Define records a site, for the calls that follow.
func (w *Writer) Define(site Site) SiteID {
	w.mu.Lock()
	defer w.unlock()
	w.block = append(w.block, byte(siteDefinition))
	w.numbers(int64(site.Class), int64(site.Line))
	w.texts(site.Name, site.File, site.Function)
	w.sites++
	return w.sites - 1
}

// Enter records that a world rank starts a call or a region. The spans of a rank
// may overlap in any way, so its goroutines need no names.
func (w *Writer) Enter(now time.Duration, rank int, call Call) Span {
	w.mu.Lock()
	span := Span(len(w.open))
	if n := len(w.free); n > 0 {
		span, w.free = w.free[n-1], w.free[:n-1]
		w.open[span] = true
	} else {
		w.open = append(w.open, true)
	}
	w.changes(byte(Enter), now, call.Context, &[numberFields]int64{
		int64(rank), w.last.fields[fieldRequest], int64(call.Members), int64(call.Peer), int64(call.Tag), int64(call.Bytes),
	})
	w.numbers(int64(span), int64(call.Site))
	if call.Members != 0 {
		w.numbers(int64(call.Leader))
	}
	w.unlock()
	return span
}

// Leave records the end of a span, unless it has ended.
func (w *Writer) Leave(now time.Duration, span Span) {
	w.mu.Lock()
	if w.open[span] {
		w.open[span], w.free = false, append(w.free, span)
		w.block = append(w.block, byte(Leave))
		w.numbers(w.advance(now), int64(span))
	}
	w.unlock()
}

// Event records an inner event. Events must come in the engine's order.
func (w *Writer) Event(now time.Duration, e *Event) {
	w.mu.Lock()
	w.changes(byte(e.Kind)|flag(e.Send, flagSend)|flag(e.Internal, flagInternal)|flag(e.Synchronous, flagSynchronous), now, e.Context, &[numberFields]int64{
		int64(e.Rank), int64(e.Request), int64(e.Source), int64(e.Peer), int64(e.Tag), int64(e.Bytes),
	})
	w.unlock()
}

// ClockOffset records that when this process's clock read at, the clock of rank
// 0's process read at+offset. Offsets between two such records are interpolated.
func (w *Writer) ClockOffset(at, offset time.Duration) {
	w.mu.Lock()
	defer w.unlock()
	w.block = append(w.block, byte(ClockOffset))
	w.numbers(w.advance(at), int64(offset))
}

// Alive records that the process runs. That dates its start, its end, and how long a stuck call has lasted.
func (w *Writer) Alive(now time.Duration) {
	w.mu.Lock()
	defer w.unlock()
	w.block = append(w.block, byte(Alive))
	w.numbers(w.advance(now))
}

// Flush writes what is buffered, so that it outlives a kill. It returns the first error so far.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
	return w.err
}

// Close marks the trace as whole and closes its file. Later records are dropped.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.block = append(w.block, byte(end))
	w.flush()
	err := w.err
	if closeErr := w.out.Close(); err == nil {
		err = closeErr
	}
	w.err = os.ErrClosed
	return err
}

// unlock ends a record.
func (w *Writer) unlock() {
	w.flushIfFull()
	w.mu.Unlock()
}

func (w *Writer) flushIfFull() {
	if len(w.block) >= blockSize {
		w.flush()
	}
}

func (w *Writer) flush() {
	if payload := w.block[blockHeaderSize:]; len(payload) > 0 && w.err == nil {
		binary.LittleEndian.PutUint32(w.block, uint32(len(payload)))
		binary.LittleEndian.PutUint32(w.block[4:], checksum(payload))
		binary.LittleEndian.PutUint32(w.block[8:], checksum(w.block[:8]))
		_, w.err = w.out.Write(w.block)
	}
	w.block = w.block[:blockHeaderSize]
}

func (w *Writer) changes(first byte, now time.Duration, context uint64, fields *[numberFields]int64) {
	last, maskAt, mask := &w.last, len(w.block)+1, byte(0)
	block := binary.AppendVarint(append(w.block, first, 0), w.advance(now))
	for i, value := range fields {
		if value != last.fields[i] {
			mask |= 1 << i
			block = binary.AppendVarint(block, value-last.fields[i])
			last.fields[i] = value
		}
	}
	if context != last.context {
		slot := byte(context)
		mask |= contextChanged
		block, last.context = append(block, slot), context
		if last.contexts[slot] != context {
			mask |= contextNew
			block, last.contexts[slot] = binary.LittleEndian.AppendUint64(block, context), context
		}
	}
	block[maskAt] = mask
	w.block = block
}

func (w *Writer) advance(now time.Duration) int64 {
	step := int64(now) - w.last.time
	w.last.time = int64(now)
	return step
}

func (w *Writer) numbers(values ...int64) {
	for _, value := range values {
		w.block = binary.AppendVarint(w.block, value)
	}
}

func (w *Writer) texts(texts ...string) {
	for _, text := range texts {
		text = text[:min(len(text), maxText)]
		w.numbers(int64(len(text)))
		w.block = append(w.block, text...)
	}
}

func flag(set bool, bit byte) byte {
	if set {
		return bit
	}
	return 0
}
