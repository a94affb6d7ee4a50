package output

import (
	"bytes"
	"io"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
)

const (
	// promptDelay is how long an unfinished line waits for its end before it is shown.
	promptDelay = 30 * time.Millisecond
	// holdTime is how long such a line, once shown, keeps other streams waiting.
	holdTime = time.Second
	// longestLine is how much of an unfinished line is kept before it is shown.
	longestLine = 1 << 20
	// stdioBlock divides the writes of a C library that flushes a full buffer.
	// These end in mid-line, but are no prompts.
	stdioBlock = 4096
)

// merger interleaves streams in one file.
type merger struct {
	file    io.Writer
	options Options
	now     func() time.Time
	broken  bool

	streams map[control.Stream]*stream
	waiting []*stream // that have something pending, oldest first
	owner   *stream   // whose unfinished line ends the file, if any
	opened  time.Time // when that line was first shown
	out     []byte
}

type stream struct {
	id      control.Stream
	pending []byte
	whole   int // how much of pending is whole lines
	heard   time.Time
	block   bool // the last piece looked like a full stdio buffer
	confirm bool
	ended   bool
}

func newMerger(file io.Writer, options Options, now func() time.Time) *merger {
	return &merger{file: file, options: options, now: now, streams: map[control.Stream]*stream{}}
}

func (m *merger) add(piece control.Output) {
	s := m.streams[piece.Stream]
	if s == nil {
		s = &stream{id: piece.Stream}
		m.streams[s.id] = s
	}
	if s.ended = len(piece.Data) == 0; s.ended {
		delete(m.streams, s.id)
	} else if len(s.pending) == 0 {
		m.waiting = append(m.waiting, s)
	}
	if end := bytes.LastIndexByte(piece.Data, '\n'); end >= 0 {
		s.whole = len(s.pending) + end + 1
	}
	s.pending = append(s.pending, piece.Data...)
	s.block, s.confirm = len(piece.Data)%stdioBlock == 0, s.confirm || piece.Confirm
	m.flush(false)
	s.heard = m.now()
}

// expire shows what has waited long enough.
func (m *merger) expire() { m.flush(true) }

// finish shows everything.
func (m *merger) finish() {
	for _, s := range m.streams {
		s.ended = true
	}
	m.flush(false)
}

// due returns when expire may have something to do; zero for never.
func (m *merger) due() time.Time {
	var first time.Time
	for _, s := range m.waiting {
		var at time.Time
		switch {
		case m.held(s):
			at = m.opened.Add(holdTime)
		case !s.block:
			at = s.heard.Add(promptDelay)
		}
		if !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// held reports whether s must wait for another stream to finish its line.
func (m *merger) held(s *stream) bool {
	return m.owner != nil && m.owner != s && !m.owner.ended && m.now().Sub(m.opened) < holdTime
}

// flush writes what may be written. Only a timer finds a line idle: pieces that
// were queued while the file blocked have then been added.
func (m *merger) flush(timer bool) {
	if m.owner != nil {
		m.show(m.owner, timer)
	}
	for _, s := range m.waiting {
		if !m.held(s) {
			m.show(s, timer)
		}
	}
	m.write()
	m.waiting = slices.DeleteFunc(m.waiting, func(s *stream) bool {
		if s.confirm && !m.held(s) {
			s.confirm = false
			m.options.Printed(s.id)
		}
		return len(s.pending) == 0
	})
}

func (m *merger) show(s *stream, timer bool) {
	end := s.whole
	idle := timer && !s.block && m.now().Sub(s.heard) >= promptDelay
	if idle || s.ended || m.owner == s && end == 0 || len(s.pending)-end > longestLine {
		end = len(s.pending)
	}
	for line := range bytes.Lines(s.pending[:end]) {
		if m.owner != s {
			m.beginLine(s)
		}
		m.out = append(m.out, line...)
		if line[len(line)-1] == '\n' {
			m.owner = nil
		} else if m.owner != s {
			m.owner, m.opened = s, m.now()
		}
	}
	if end > 0 {
		s.pending, s.whole = append(s.pending[:0], s.pending[end:]...), 0
	}
}

func (m *merger) beginLine(s *stream) {
	if m.owner != nil {
		m.out = append(m.out, '\n')
		m.owner = nil
	}
	if m.options.Label != nil && s.id != launcher {
		m.out = append(m.out, m.options.Label(s.id)...)
	}
}

func (m *merger) write() {
	if len(m.out) > 0 && !m.broken {
		if _, err := m.file.Write(m.out); err != nil {
			m.broken = true
			m.options.Failed(err)
		}
	}
	m.out = m.out[:0]
}
