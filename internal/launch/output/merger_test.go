package output

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
)

// screen is a merger on a clock that the test moves.
type screen struct {
	*merger
	t         *testing.T
	text      strings.Builder
	time      time.Time
	confirmed int
}

func newScreen(t *testing.T) *screen {
	s := &screen{t: t, time: time.Unix(1, 0)}
	s.merger = newMerger(&s.text, Options{
		Label:   func(id control.Stream) string { return fmt.Sprint(id.Process, ">") },
		Printed: func(control.Stream) { s.confirmed++ },
	}, func() time.Time { return s.time })
	return s
}

func (s *screen) print(process int, text string) {
	s.add(control.Output{Stream: control.Stream{Process: process}, Data: []byte(text), Confirm: text != ""})
}

func (s *screen) pass(d time.Duration) {
	end := s.time.Add(d)
	for due := s.due(); !due.IsZero() && !due.After(end); due = s.due() {
		if due.After(s.time) {
			s.time = due
		}
		s.expire()
	}
	s.time = end
}

func (s *screen) shows(want string) {
	s.t.Helper()
	if got := s.text.String(); got != want {
		s.t.Fatalf("got %q, want %q", got, want)
	}
}

func TestPromptShowsAndKeepsItsLine(t *testing.T) {
	s := newScreen(t)
	s.print(0, "name? ")
	s.shows("")
	s.pass(promptDelay)
	s.shows("0>name? ")
	s.print(1, "other\n")
	if s.confirmed != 1 {
		t.Errorf("%d confirmations, but the stream that is held must wait for its own", s.confirmed)
	}
	s.print(0, "thanks\n")
	s.shows("0>name? thanks\n1>other\n")
	if s.confirmed != 3 {
		t.Errorf("%d confirmations of 3", s.confirmed)
	}
}

func TestUnfinishedLineHoldsOthersOnlySoLong(t *testing.T) {
	s := newScreen(t)
	s.print(0, "working")
	s.pass(promptDelay)
	s.print(1, "other\n")
	s.pass(holdTime)
	s.print(0, "done\n")
	s.shows("0>working\n1>other\n0>done\n")
}

func TestFullBufferOfAProgramInCIsNoPrompt(t *testing.T) {
	s := newScreen(t)
	block := strings.Repeat("x", stdioBlock)
	s.print(0, block)
	s.pass(time.Hour)
	s.print(1, "other\n")
	s.print(0, "\n")
	s.shows("1>other\n0>" + block + "\n")
}

func TestLastLinesWithoutEndsStayApart(t *testing.T) {
	s := newScreen(t)
	s.print(0, "a")
	s.print(1, "b")
	s.print(0, "")
	s.print(1, "")
	s.shows("0>a\n1>b")
}

func TestEndlessLineIsNotKept(t *testing.T) {
	s := newScreen(t)
	for range 2 * longestLine / stdioBlock {
		s.print(0, strings.Repeat("x", stdioBlock))
	}
	if s.text.Len() < 2*longestLine {
		t.Errorf("%d bytes shown", s.text.Len())
	}
}

func TestLinesCutAnywhereComeOutWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	s := newScreen(t)
	var unsent, want, got [4]string
	for p := range unsent {
		for i := range 300 {
			unsent[p] += fmt.Sprintln(p, i, strings.Repeat("x", random.IntN(20)))
		}
	}
	for want = unsent; unsent != [4]string{}; s.pass(time.Duration(random.IntN(8)) * time.Millisecond) {
		if p := random.IntN(len(unsent)); unsent[p] != "" {
			n := min(1+random.IntN(80), len(unsent[p]))
			s.print(p, unsent[p][:n])
			unsent[p] = unsent[p][n:]
		}
	}
	s.finish()
	for line := range strings.Lines(s.text.String()) {
		got[line[0]-'0'] += line[2:]
	}
	if got != want {
		t.Errorf("lines were lost or broken:\n%s", &s.text)
	}
}
