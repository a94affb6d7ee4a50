// Package analyze reads the files of a run into one picture: the calls of every
// rank on a common clock, with each send joined to its receive.
//
// Every name in a Trace is one line of printable text, whatever the program wrote.
package analyze

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/navette-mpi/navette/internal/trace/format"
)

// None is an index or a rank that is absent.
const None = -1

// Never is the time of a step that is not in the trace.
const Never time.Duration = math.MinInt64

// A Trace is a whole run. Its times count from its first record.
type Trace struct {
	Program   string
	Modelled  bool
	Date      time.Time
	Duration  time.Duration
	Events    int64 // records read
	Hosts     []string
	HostSites []string // by host; empty where unknown
	HostCores []int    // by host; 0 where unknown
	Sites     []Site
	Roles     []Role // by site
	Ranks     []Rank // by world rank
	Messages  []Message
	Probes    []Probe

	Communicators []Communicator
	Collectives   []Collective
	Parts         []Part

	// Incomplete says that the trace of some rank is missing, cut short or damaged.
	Incomplete bool
	// ClockCorrection is the furthest that a clock was moved, beyond its measured
	// offset, so that no message arrives before it left.
	ClockCorrection time.Duration
	Warnings        []string
}

// Empty reports whether the trace was cut before any rank's first call or region.
func (t *Trace) Empty() bool {
	return t.Incomplete && !slices.ContainsFunc(t.Ranks, func(r Rank) bool { return len(r.Calls)+len(r.Regions) > 0 })
}

// A Site is a line of the program that makes a call or starts a region.
type Site format.Site

// Place returns the file's base name and the line, or else the function.
func (s Site) Place() string {
	name := path.Base(strings.ReplaceAll(s.File, `\`, "/"))
	switch {
	case s.File == "":
		return "an unknown line"
	case s.Line <= 0 && s.Function != "":
		return s.Function + " in " + name
	case s.Line <= 0:
		return name
	}
	return name + ":" + strconv.Itoa(s.Line)
}

// A Rank holds what one rank did. Each list is in order of starting time.
type Rank struct {
	Host       int // or None, if its file is missing
	Start, End time.Duration
	Calls      []Call
	Spins      []Spin
	Regions    []Call
	Steps      []Step
	Sends      []int32 // in Messages
	Parts      []int32
	Incomplete bool

	process int
}

// A Call is a call or a region.
type Call struct {
	Start, End time.Duration
	Bytes      int64
	Site       int32
	Track      int32 // the lowest that was free: calls in one track do not overlap, nor do regions
	Peer, Tag  int32
	Unfinished bool // the rank's trace ends inside it
}

// A Step is an inner event.
type Step struct {
	Time   time.Duration
	packed int64
}

// Kind returns which of the 17 events it is.
func (s Step) Kind() format.Kind { return format.Kind(s.packed) }

// Value returns the new depth for a step that changes a queue, and otherwise its bytes.
func (s Step) Value() int64 { return s.packed >> 8 }

// Queue returns the queue that the step changes, or None.
func (s Step) Queue() int {
	switch s.Kind() {
	case format.PostedInsert, format.PostedRemove:
		return Posted
	case format.UnexpectedInsert, format.UnexpectedRemove:
		return Unexpected
	}
	return None
}

// The queues of a rank.
const (
	Posted = iota
	Unexpected
	Queues
)

// A Message joins a send and a receive. Either may be missing from the trace.
type Message struct {
	Send, Receive Side
	Moved         time.Duration // when its data started to leave
	Arrived       time.Duration // when its envelope came in
	Bytes         int64
	Tag           int32
	Depth         int32 // of the program's own messages in the unexpected queue, once it had joined
	Internal      bool  // the library's own, such as a step of a collective or of a file's access
	Step          bool  // of a collective or a constructor
	Synchronous   bool
	Buffered      bool // a copy, for which only a flush of its buffer waits
	Cancelled     bool // its sender took it back
}

// Whole reports whether the message was both sent and received in the trace.
func (m *Message) Whole() bool { return m.Send.Start != Never && m.Receive.Complete != Never }

// A Side is a send, a receive, or a part in a collective.
type Side struct {
	Start, Complete, Notice time.Duration
	Rank                    int32
	Starter, Noticer        int32 // in the rank's Calls, or None
}

// A Probe is a call that found a message, and left it in the queue.
type Probe struct{ Call, Message int32 }

// Progress is told how far a long piece of work has come.
type Progress func(done, total int64)

// Printable returns text with control characters, and bytes that are not UTF-8,
// spelled as Go escapes.
func Printable(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, text[0])
		case unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
		text = text[size:]
	}
	return b.String()
}

// NameRanks spells an ascending list of ranks briefly, as in "ranks 0-3, 7".
func NameRanks(ranks []int) string {
	if len(ranks) == 1 {
		return "rank " + strconv.Itoa(ranks[0])
	}
	const mostRuns = 5
	var runs []string
	for len(ranks) > 0 && len(runs) < mostRuns {
		n := 1
		for n < len(ranks) && ranks[n] == ranks[0]+n {
			n++
		}
		run := strconv.Itoa(ranks[0])
		if n > 1 {
			run += "-" + strconv.Itoa(ranks[n-1])
		}
		runs, ranks = append(runs, run), ranks[n:]
	}
	text := "ranks " + strings.Join(runs, ", ")
	if len(ranks) > 0 {
		text += fmt.Sprintf(" and %d more", len(ranks))
	}
	return text
}
