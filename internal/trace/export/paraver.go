package export

import (
	"container/heap"
	"fmt"
	"io"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
)

// paraver writes the records of a .prv file. A rank is a task, and each track of
// its calls a thread; both count from 1.
type paraver struct {
	*analyze.Trace
	output
	labels
	sources sources
}

// Paraver writes the three files that Paraver reads. The trace must hold all its steps.
func Paraver(prv, pcf, row io.Writer, t *analyze.Trace, progress analyze.Progress) error {
	p := &paraver{Trace: t, output: newOutput(prv, t, progress), labels: newLabels(t)}
	p.header()
	for i := range t.Ranks {
		p.addRank(int32(i))
	}
	heap.Init(&p.sources)
	for len(p.sources) > 0 && p.err == nil {
		s := &p.sources[0]
		s.write(s.position)
		if s.position++; s.position < s.length {
			s.next = s.timeOf(s.position)
			heap.Fix(&p.sources, 0)
		} else {
			heap.Pop(&p.sources)
		}
	}
	if err := p.finish(); err != nil {
		return err
	}
	if err := p.writeLabels(pcf, t); err != nil {
		return err
	}
	return writeRows(row, t)
}

// A source is a list of records in order of time. The file is all of them merged.
type source struct {
	next             time.Duration
	position, length int
	timeOf           func(position int) time.Duration
	write            func(position int)
}

type sources []source

func (s sources) Len() int           { return len(s) }
func (s sources) Less(i, j int) bool { return s[i].next < s[j].next }
func (s sources) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }
func (s *sources) Push(x any)        { *s = append(*s, x.(source)) }
func (s *sources) Pop() any {
	*s = (*s)[:len(*s)-1]
	return nil
}

func (p *paraver) add(length int, timeOf func(int) time.Duration, write func(int)) {
	if length > 0 {
		p.sources = append(p.sources, source{timeOf(0), 0, length, timeOf, write})
	}
}

func threadCount(r *analyze.Rank) int { return max(trackCount(r.Calls), 1) }

func (p *paraver) header() {
	processors := make([]int, len(p.Hosts))
	for i := range p.Ranks {
		processors[max(p.Ranks[i].Host, 0)] += threadCount(&p.Ranks[i])
	}
	fmt.Fprintf(p, "#Paraver (%s):%d_ns:%d", p.Date.Format("02/01/2006 at 15:04"), max(p.Duration, 1), len(processors))
	separator := "("
	for _, n := range processors {
		p.number(separator, int64(n))
		separator = ","
	}
	p.number("):1:", int64(len(p.Ranks)))
	separator = "("
	for i := range p.Ranks {
		fmt.Fprintf(p, "%s%d:%d", separator, threadCount(&p.Ranks[i]), max(p.Ranks[i].Host, 0)+1)
		separator = ","
	}
	p.number("),1\nc:1:1:", int64(len(p.Ranks)))
	for i := range p.Ranks {
		p.number(":", int64(i)+1)
	}
	p.text("\n")
	if p.Modelled {
		p.text("# All times are modelled.\n")
	}
}

// object writes a thread, on no processor in particular.
func (p *paraver) object(prefix string, rank, track int32) {
	p.text(prefix)
	p.number(":0:1:", int64(rank)+1)
	p.number(":", int64(track)+1)
}

func (p *paraver) state(rank, track int32, start, end time.Duration, state int64) {
	if end > start {
		p.object("1", rank, track)
		p.numbers(int64(start), int64(end), state)
	}
}

// event takes pairs of type and value.
func (p *paraver) event(rank, track int32, at time.Duration, pairs ...int64) {
	p.object("2", rank, track)
	p.number(":", int64(at))
	p.numbers(pairs...)
}

// numbers ends a line.
func (p *paraver) numbers(values ...int64) {
	for _, value := range values {
		p.number(":", value)
	}
	p.text("\n")
}

func (p *paraver) addRank(rank int32) {
	r := &p.Ranks[rank]
	firstCall := r.End
	if len(r.Calls) > 0 {
		firstCall = r.Calls[0].Start
	}
	p.add(1, func(int) time.Duration { return r.Start }, func(int) { p.state(rank, 0, r.Start, firstCall, stateRunning) })
	p.addTracks(r.Calls, func(call, following *analyze.Call, leaving bool) {
		label := p.ofSite[call.Site]
		if !leaving {
			p.state(rank, call.Track, call.Start, call.End, label.state)
			p.event(rank, call.Track, call.Start, label.kind, label.value, typeLine, int64(call.Site)+1)
			return
		}
		if until := r.End; call.Track == 0 {
			if following != nil {
				until = following.Start
			}
			p.state(rank, 0, call.End, until, stateRunning)
		}
		p.event(rank, call.Track, call.End, label.kind, 0, typeLine, 0)
	})
	p.addTracks(r.Regions, func(region, _ *analyze.Call, leaving bool) {
		if kind := typeRegion + int64(region.Track); leaving {
			p.event(rank, 0, region.End, kind, 0)
		} else {
			p.event(rank, 0, region.Start, kind, p.ofSite[region.Site].value)
		}
	})
	p.add(len(r.Steps), func(i int) time.Duration { return r.Steps[i].Time }, func(i int) { p.step(rank, r.Steps[i]) })
	p.add(len(r.Sends), func(i int) time.Duration { return p.Messages[r.Sends[i]].Send.Start },
		func(i int) { p.message(&p.Messages[r.Sends[i]]) })
}

// addTracks makes a source of each track, where starts and ends alternate.
func (p *paraver) addTracks(calls []analyze.Call, write func(call, following *analyze.Call, leaving bool)) {
	tracks := make([][]int32, trackCount(calls))
	for i := range calls {
		tracks[calls[i].Track] = append(tracks[calls[i].Track], int32(i))
	}
	for _, track := range tracks {
		p.add(2*len(track), func(i int) time.Duration {
			if i%2 == 0 {
				return calls[track[i/2]].Start
			}
			return calls[track[i/2]].End
		}, func(i int) {
			var following *analyze.Call
			if i/2+1 < len(track) {
				following = &calls[track[i/2+1]]
			}
			if write(&calls[track[i/2]], following, i%2 == 1); i%2 == 1 {
				p.advance()
			}
		})
	}
}

func (p *paraver) step(rank int32, step analyze.Step) {
	kind := int64(step.Kind()) + 1
	if queue := step.Queue(); queue != analyze.None {
		p.event(rank, 0, step.Time, typeStep, kind, typeQueue+int64(queue), step.Value())
	} else if step.Value() > 0 {
		p.event(rank, 0, step.Time, typeStep, kind, typeBytes, step.Value())
	} else {
		p.event(rank, 0, step.Time, typeStep, kind)
	}
	p.advance()
}

// message gives as logical times those at which the send and the receive
// started, and as physical times those at which the data left and had all come.
func (p *paraver) message(m *analyze.Message) {
	if m.Whole() {
		p.object("3", m.Send.Rank, p.trackOf(m.Send))
		p.number(":", int64(m.Send.Start))
		p.number(":", int64(m.Moved))
		p.object("", m.Receive.Rank, p.trackOf(m.Receive))
		p.numbers(int64(m.Receive.Start), int64(m.Receive.Complete), m.Bytes, int64(m.Tag))
	}
	p.advance()
}

func (p *paraver) trackOf(side analyze.Side) int32 {
	if side.Starter == analyze.None {
		return 0
	}
	return p.Ranks[side.Rank].Calls[side.Starter].Track
}
