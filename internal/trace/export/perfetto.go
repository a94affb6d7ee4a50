// Package export writes a trace for other viewers.
package export

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// perfetto writes Chrome's JSON events. A rank is a process, numbered from 1
// because 0 is the idle task. Its threads are numbered through the whole file,
// since readers key them by number alone.
type perfetto struct {
	*analyze.Trace
	output
	sites   []string // the members of each site's event, up to its open args
	threads []threads
	next    int64 // thread
}

// threads holds the first number of each kind of thread of a rank.
type threads struct{ calls, background int64 }

// Perfetto writes the JSON that Perfetto and Chrome's viewer open.
func Perfetto(out io.Writer, t *analyze.Trace, progress analyze.Progress) error {
	p := &perfetto{Trace: t, output: newOutput(out, t, progress), threads: make([]threads, len(t.Ranks)), next: int64(len(t.Ranks)) + 1}
	for _, site := range t.Sites {
		category := "mpi"
		if site.Class == format.Region {
			category = "region"
		}
		p.sites = append(p.sites, fmt.Sprintf(`,"cat":%q,"name":%s,"args":{"source":%s`, category, quote(site.Name), quote(site.Place())))
	}
	fmt.Fprintf(p, `{"displayTimeUnit":"ns","metadata":{"program":%s,"modelled":%t},"traceEvents":[`, quote(t.Program), t.Modelled)
	for i := range t.Ranks {
		p.rank(i)
	}
	for i := range t.Messages {
		p.arrow(i)
	}
	p.text("\n]}\n")
	return p.finish()
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted
}

func (p *perfetto) rank(rank int) {
	r := &p.Ranks[rank]
	name := "rank " + strconv.Itoa(rank)
	if r.Host != analyze.None && len(p.Hosts) > 1 {
		name += " on " + p.Hosts[r.Host]
	}
	if rank > 0 {
		p.text(",")
	}
	fmt.Fprintf(p, "\n"+`{"ph":"M","pid":%d,"name":"process_name","args":{"name":%s}}`, rank+1, quote(name+modelledNote(p.Trace)))
	fmt.Fprintf(p, ",\n"+`{"ph":"M","pid":%d,"name":"process_sort_index","args":{"sort_index":%d}}`, rank+1, rank)

	p.regions(rank)
	p.threads[rank].calls = p.next
	for track := range trackCount(r.Calls) {
		p.newThread(rank, "calls", track)
	}
	for i := range r.Calls {
		p.slice(rank, p.threads[rank].calls+int64(r.Calls[i].Track), &r.Calls[i])
	}
	p.steps(rank)
}

func (p *perfetto) newThread(rank int, name string, number int) int64 {
	if number > 0 {
		name += fmt.Sprintf(" (%d)", number+1)
	}
	fmt.Fprintf(p, ",\n"+`{"ph":"M","pid":%d,"tid":%d,"name":"thread_name","args":{"name":%q}}`, rank+1, p.next, name)
	p.next++
	return p.next - 1
}

// regions puts each region on the first thread where it nests, as slices must.
func (p *perfetto) regions(rank int) {
	type nest struct {
		thread int64
		ends   []time.Duration
	}
	var nests []nest
	for i := range p.Ranks[rank].Regions {
		region := &p.Ranks[rank].Regions[i]
		for at := 0; ; at++ {
			if at == len(nests) {
				nests = append(nests, nest{thread: p.newThread(rank, "regions", at)})
			}
			n := &nests[at]
			for len(n.ends) > 0 && n.ends[len(n.ends)-1] <= region.Start {
				n.ends = n.ends[:len(n.ends)-1]
			}
			if len(n.ends) == 0 || n.ends[len(n.ends)-1] >= region.End {
				n.ends = append(n.ends, region.End)
				p.slice(rank, n.thread, region)
				break
			}
		}
	}
}

// begin starts an event, and leaves its object open.
func (p *perfetto) begin(phase string, rank int, thread int64, at time.Duration) {
	p.text(",\n" + `{"ph":"`)
	p.text(phase)
	p.number(`","pid":`, int64(rank)+1)
	p.number(`,"tid":`, thread)
	p.micros(`,"ts":`, at)
}

func (p *perfetto) micros(prefix string, d time.Duration) {
	p.number(prefix, int64(d/1000))
	if ns := d % 1000; ns != 0 {
		p.buffer = append(p.buffer, '.', byte('0'+ns/100), byte('0'+ns/10%10), byte('0'+ns%10))
	}
}

func (p *perfetto) slice(rank int, thread int64, call *analyze.Call) {
	p.begin("X", rank, thread, call.Start)
	p.micros(`,"dur":`, call.End-call.Start)
	p.text(p.sites[call.Site])
	if call.Peer != analyze.None {
		p.number(`,"peer":`, int64(call.Peer))
	}
	if call.Tag != analyze.None {
		p.number(`,"tag":`, int64(call.Tag))
	}
	if call.Bytes > 0 {
		p.number(`,"bytes":`, call.Bytes)
	}
	if call.Unfinished {
		p.text(`,"unfinished":true`)
	}
	p.text("}}")
	p.advance()
}

func (p *perfetto) steps(rank int) {
	var thread int64
	for _, step := range p.Ranks[rank].Steps {
		if thread == 0 {
			thread = p.newThread(rank, "inner events", 0)
		}
		p.begin("i", rank, thread, step.Time)
		p.text(`,"name":"`)
		p.text(stepNames[step.Kind()])
		if queue := step.Queue(); queue != analyze.None {
			p.text(`"}`)
			p.begin("C", rank, thread, step.Time)
			p.text(`,"name":"`)
			p.text(queueNames[queue])
			p.number(`","args":{"depth":`, step.Value())
			p.text("}}")
		} else if step.Value() > 0 {
			p.number(`","args":{"bytes":`, step.Value())
			p.text("}}")
		} else {
			p.text(`"}`)
		}
		p.advance()
	}
}

// arrow runs from the call that sent a message to the call that learnt of its receipt.
func (p *perfetto) arrow(id int) {
	defer p.advance()
	m := &p.Messages[id]
	if !m.Whole() {
		return
	}
	from, left := p.anchor(m.Send.Rank, m.Send.Starter, m.Send.Start, 0, "send")
	to, came := p.anchor(m.Receive.Rank, m.Receive.Noticer, max(m.Receive.Notice, m.Receive.Complete), left+1, "receive")
	p.begin("s", int(m.Send.Rank), from, left)
	p.number(`,"cat":"mpi","name":"message","id":`, int64(id)+1)
	p.number(`,"args":{"bytes":`, m.Bytes)
	p.number(`,"tag":`, int64(m.Tag))
	p.text("}}")
	p.begin("f", int(m.Receive.Rank), to, came)
	p.number(`,"bp":"e","cat":"mpi","name":"message","id":`, int64(id)+1)
	p.text("}")
}

// anchor returns a place inside a call, near at and not before earliest. An
// arrow needs a slice at each end, so for want of a call it writes an empty one.
func (p *perfetto) anchor(rank, call int32, at, earliest time.Duration, name string) (int64, time.Duration) {
	threads := &p.threads[rank]
	if call != analyze.None {
		c := &p.Ranks[rank].Calls[call]
		if inside := min(at, c.End-1); inside >= max(c.Start, earliest) {
			return threads.calls + int64(c.Track), inside
		}
	}
	if threads.background == 0 {
		threads.background = p.newThread(int(rank), "background", 0)
	}
	at = max(at, earliest)
	p.begin("X", int(rank), threads.background, at)
	p.text(`,"dur":0,"cat":"mpi","name":"` + name + `"}`)
	return threads.background, at
}
