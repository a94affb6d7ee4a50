package engine

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine/ulfm"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// A manualJob is processes of one rank each, with no transport and no goroutine: the test delivers each frame.
type manualJob struct {
	ranks  []*Rank
	frames []*frame // on their way, the oldest first
	killed map[int]bool
}

type frame struct {
	from, to     int
	header, body []byte
	source       transport.Source
}

func newManualJob(t testing.TB, size int, latency time.Duration, prepare func(*Process)) *manualJob {
	m, err := placement.New(1, []placement.Block{{Processes: size, RanksPerProcess: 1}}, []placement.Host{{Name: "here"}})
	if err != nil {
		t.Fatal(err)
	}
	j := &manualJob{killed: map[int]bool{}}
	for from := range size {
		p, err := Start(Config{Self: m.Process(from), Map: m, Clock: clock.Real{}, Prepare: prepare})
		if err != nil {
			t.Fatal(err)
		}
		j.ranks = append(j.ranks, p.Rank(0))
		for to := range size {
			if to != from {
				p.peer(m.Process(to)).Conn = p.newConn(manualLink{j, from, to, latency})
			}
		}
	}
	return j
}

type manualLink struct {
	job      *manualJob
	from, to int
	latency  time.Duration
}

func (l manualLink) Path() transport.Path {
	return transport.Path{Name: "manual", Latency: l.latency, MaxBody: transport.MinBody}
}

func (l manualLink) Send(header, body []byte, _ bool) {
	l.job.frames = append(l.job.frames, &frame{l.from, l.to, bytes.Clone(header), bytes.Clone(body), nil})
}

func (l manualLink) Stream(header []byte, body transport.Source) {
	l.job.frames = append(l.job.frames, &frame{l.from, l.to, bytes.Clone(header), nil, body})
}

func (j *manualJob) deliverAt(i int) {
	f := j.frames[i]
	j.frames = slices.Delete(j.frames, i, i+1)
	sender, receiver := j.ranks[f.from].process, j.ranks[f.to].process
	if f.source != nil {
		f.body = make([]byte, f.source.Len())
		sender.Exclusively(func() {
			f.source.Pack(f.body, 0)
			f.source.Release(nil)
		})
	}
	receiver.Exclusively(func() {
		if from := receiver.peer(sender.Self()); f.source == nil {
			from.Deliver(f.header, f.body)
		} else if sink := from.Land(f.header, len(f.body)); sink != nil {
			sink.Unpack(f.body, 0)
			sink.Landed(nil)
		}
	})
}

func (j *manualJob) kill(rank int) {
	j.killed[rank] = true
	j.frames = slices.DeleteFunc(j.frames, func(f *frame) bool { return f.from == rank || f.to == rank })
	for i, r := range j.ranks {
		if !j.killed[i] {
			r.process.ReportDeath(j.ranks[rank].endpoint, 1, true, "killed")
		}
	}
}

// inFlight is what the detection of deadlocks takes to be on its way.
func (j *manualJob) inFlight() (sum int64) {
	for i, r := range j.ranks {
		if !j.killed[i] {
			sum += r.process.inFlight()
		}
	}
	return sum
}

func (f *frame) String() string {
	var h wire.Header
	var what string
	switch {
	case wire.IsAM(f.header):
		what = describeULFM(f.body)
	case len(f.header) == wire.EagerSize:
		_, _, tag, _, _, _ := wire.ParseEager((*[wire.EagerSize]byte)(f.header))
		what = fmt.Sprintf("Eager tag=%d size=%d", tag, len(f.body))
	case h.Parse(f.header) != nil:
		what = "malformed"
	case h.Kind == wire.Data:
		what = fmt.Sprint("Data size=", f.source.Len())
	case h.Kind == wire.EagerPart:
		what = fmt.Sprintf("EagerPart id=%d size=%d", h.SendID, f.source.Len())
	default:
		what = describeControl(&h)
	}
	return fmt.Sprintf("%d->%d %s", f.from, f.to, what)
}

func describeControl(h *wire.Header) string {
	words := []string{map[wire.Kind]string{
		wire.RTS:        fmt.Sprintf("RTS id=%d tag=%d size=%d", h.SendID, h.Tag, h.Size),
		wire.CTS:        fmt.Sprintf("CTS id=%d size=%d", h.SendID, h.Size),
		wire.Cancel:     fmt.Sprint("Cancel id=", h.SendID),
		wire.CancelAck:  fmt.Sprint("CancelAck id=", h.SendID),
		wire.Credit:     fmt.Sprint("Credit ", h.Size),
		wire.Throttled:  fmt.Sprint("Throttled ", h.Size != 0),
		wire.RTR:        fmt.Sprint("RTR tag=", h.Tag),
		wire.MatchReply: "MatchReply " + [...]string{"taken", "none", "send-first", "send-through"}[h.Size%4],
	}[h.Kind]}
	for bit, name := range []string{"bufferable", "no-credit", "ack", "speculative", "any-source", "any-tag"} {
		if h.Flags&(1<<bit) != 0 {
			words = append(words, name)
		}
	}
	return strings.Join(words, " ")
}

func describeULFM(data []byte) string {
	m, err := ulfm.Parse(data)
	if err != nil {
		return err.Error()
	}
	if m.Kind == ulfm.Revocation {
		return "Revocation"
	}
	kind := map[ulfm.Kind]string{ulfm.Contribution: "Contribution", ulfm.Decision: "Decision"}[m.Kind]
	return fmt.Sprintf("%s number=%d flags=%d failed=%v", kind, m.Number, uint32(m.Flags), ranksIn(m.Failed))
}

func ranksIn(g *group.Group) (ranks []int) {
	for _, e := range g.All() {
		ranks = append(ranks, e.Rank())
	}
	return ranks
}
