package analyze

import (
	"fmt"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/trace/format"
)

// longest bounds every time and offset, at about a year, so that sums cannot overflow.
const longest time.Duration = 1 << 55

// A replay turns the records of one process into calls, steps and messages.
type replay struct {
	*loader
	reader *format.Reader
	clock  clock
	lived  time.Duration // the last Alive
	ranks  []rankState   // from the process's first rank
	spans  []span
	siteAt []int32             // the run's number for each site of the file
	partAt []int32             // likewise for each part
	joined map[memberKey]int32 // how many parts

	requests   map[uint64]request
	unexpected fifos
	removed    fifos  // from the unexpected queue, by a matched probe or for good
	arrival    int32  // the last message that came
	matching   uint64 // the request that is about to take an unexpected message
}

// rankState is a rank in the middle of its replay.
type rankState struct {
	*Rank
	number         int32
	open           []int32 // calls, oldest first
	calls, regions tracks
	depth          [Queues]int64
	backlog        int32     // the program's own unexpected messages
	noticed        []sideRef // by one of the open calls; the first to return is taken to be it
	lastQueued     int32     // message
	lastStarter    int32     // the newest call that has started a request
	lastJoiner     int32     // and a part
}

type span struct {
	rank   *rankState
	index  int32
	region bool

	// Of a collective call:
	context         uint64
	members, leader int
}

// tracks says which tracks are taken.
type tracks []bool

func (l *tracks) take() int32 {
	track := slices.Index(*l, false)
	if track < 0 {
		track, *l = len(*l), append(*l, false)
	}
	(*l)[track] = true
	return int32(track)
}

func (l *loader) newReplay(reader *format.Reader) *replay {
	h := reader.Header
	p := &replay{
		loader: l, reader: reader, ranks: make([]rankState, h.Ranks), arrival: None, lived: Never,
		joined: map[memberKey]int32{}, requests: map[uint64]request{}, unexpected: fifos{}, removed: fifos{},
	}
	if !l.Modelled {
		p.clock.wall = min(max(h.Origin.Sub(l.Date), -longest), longest)
	}
	host := l.hostOf(&h)
	for i := range p.ranks {
		rank := &l.Ranks[h.FirstRank+i]
		rank.Host, rank.process = host, len(l.clocks)
		p.ranks[i] = rankState{Rank: rank, number: int32(h.FirstRank + i), lastQueued: None, lastStarter: None, lastJoiner: None}
	}
	return p
}

func (p *replay) rank(number int) *rankState { return &p.ranks[number-p.reader.Header.FirstRank] }

// advance moves the rank's clock. Its goroutines read the time before they take
// their turn at the file, so a record may be a little older than the last.
func (r *rankState) advance(now time.Duration) time.Duration {
	if r.Start == Never {
		r.Start = now
	}
	r.End = max(r.End, now)
	return r.End
}

func (p *replay) impossible(what string) error {
	return fmt.Errorf("%w before byte %d: %s", format.ErrDamaged, p.reader.BytesRead(), what)
}

func (p *replay) take(record *format.Record) error {
	if record.Time.Abs() > longest || record.Offset.Abs() > longest {
		return p.impossible("a time is out of range")
	}
	switch record.Kind {
	case format.ClockOffset:
		p.clock.probes = append(p.clock.probes, shift{record.Time, record.Offset})
	case format.Alive:
		p.alive(record.Time)
	case format.Enter:
		p.enter(record)
	case format.Leave:
		p.leave(p.spans[record.Span], record.Time)
	case format.PartStart:
		return p.startPart(record.Part, record.Time)
	case format.PartComplete, format.PartNotice:
		p.stepPart(record)
	default:
		p.event(record)
	}
	return nil
}

func (p *replay) alive(now time.Duration) {
	if p.lived == Never {
		for i := range p.ranks {
			p.ranks[i].advance(now)
		}
	}
	p.lived = max(p.lived, now)
}

func (p *replay) enter(record *format.Record) {
	for int(record.Site) >= len(p.siteAt) {
		p.siteAt = append(p.siteAt, p.siteOf(p.reader.Sites[len(p.siteAt)]))
	}
	r := p.rank(record.Rank)
	call := Call{
		Start: r.advance(record.Time), Site: p.siteAt[record.Site], Bytes: int64(max(record.Bytes, 0)),
		Peer: p.worldRank(record.Peer), Tag: int32(max(record.Tag, None)), Unfinished: true,
	}
	s := span{rank: r, region: p.Sites[call.Site].Class == format.Region, context: record.Context, members: record.Members, leader: record.Leader}
	if s.region {
		call.Track, call.Peer, call.Tag = r.regions.take(), None, None
		s.index, r.Regions = int32(len(r.Regions)), append(r.Regions, call)
	} else {
		call.Track = r.calls.take()
		s.index, r.Calls = int32(len(r.Calls)), append(r.Calls, call)
		r.open = append(r.open, s.index)
	}
	if int(record.Span) >= len(p.spans) {
		p.spans = append(p.spans, s)
	}
	p.spans[record.Span] = s
}

func (p *replay) worldRank(rank int) int32 {
	if rank < 0 || rank >= len(p.Ranks) {
		return None
	}
	return int32(rank)
}

func (p *replay) leave(s span, now time.Duration) {
	r := s.rank
	if s.region {
		region := &r.Regions[s.index]
		region.End, region.Unfinished, r.regions[region.Track] = r.advance(now), false, false
		return
	}
	call := &r.Calls[s.index]
	call.End, call.Unfinished, r.calls[call.Track] = r.advance(now), false, false
	at, _ := slices.BinarySearch(r.open, s.index)
	r.open = slices.Delete(r.open, at, at+1)

	class := p.Sites[call.Site].Class
	if class == format.Wait || class == format.Test || len(r.open) == 0 {
		for _, ref := range r.noticed {
			if side := p.side(ref); side.Notice >= call.Start {
				side.Noticer = s.index
			}
		}
		r.noticed = r.noticed[:0]
	}
	if class == format.Collective && s.members > 1 && r.lastJoiner < s.index {
		p.inferPart(s)
	}
	startedNothing := r.lastStarter < s.index
	if class == format.Receive && startedNothing && r.lastQueued != None && p.Messages[r.lastQueued].Arrived >= call.Start {
		p.Probes = append(p.Probes, Probe{s.index, r.lastQueued})
	}
}

// finish ends what is still open at the last moment that the process is known to have lived.
func (p *replay) finish() {
	end := p.lived
	for i := range p.ranks {
		end = max(end, p.ranks[i].End)
	}
	if len(p.ranks) == 1 { // of several, most may have ended long ago
		p.ranks[0].End = end
	}
	for _, s := range p.spans {
		list := s.rank.Calls
		if s.region {
			list = s.rank.Regions
		}
		if call := &list[s.index]; call.Unfinished {
			call.End, s.rank.End = end, end
		}
	}
	p.clocks = append(p.clocks, p.clock)
}
