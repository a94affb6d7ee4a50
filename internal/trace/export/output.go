package export

import (
	"io"
	"strconv"

	"github.com/navette-mpi/navette/internal/trace/analyze"
)

// stepNames are PERUSE's, without their prefix.
var stepNames = [...]string{
	"REQ_ACTIVATE", "REQ_MATCH_UNEX", "REQ_INSERT_IN_POSTED_Q", "REQ_REMOVE_FROM_POSTED_Q",
	"REQ_XFER_BEGIN", "REQ_XFER_CONTINUE", "REQ_XFER_END", "REQ_COMPLETE", "REQ_NOTIFY",
	"MSG_ARRIVED", "MSG_INSERT_IN_UNEX_Q", "MSG_REMOVE_FROM_UNEX_Q", "MSG_MATCH_POSTED_REQ",
	"SEARCH_POSTED_Q_BEGIN", "SEARCH_POSTED_Q_END", "SEARCH_UNEX_Q_BEGIN", "SEARCH_UNEX_Q_END",
}

var queueNames = [analyze.Queues]string{analyze.Posted: "posted queue", analyze.Unexpected: "unexpected queue"}

// output gathers text, and counts the calls, regions, steps and messages written.
type output struct {
	out         io.Writer
	buffer      []byte
	err         error
	progress    analyze.Progress
	done, total int64
}

func newOutput(out io.Writer, t *analyze.Trace, progress analyze.Progress) output {
	o := output{out: out, progress: progress, total: int64(len(t.Messages))}
	for i := range t.Ranks {
		r := &t.Ranks[i]
		o.total += int64(len(r.Calls) + len(r.Regions) + len(r.Steps))
	}
	return o
}

func (o *output) Write(p []byte) (int, error) {
	o.buffer = append(o.buffer, p...)
	return len(p), nil
}

func (o *output) text(s string) { o.buffer = append(o.buffer, s...) }

func (o *output) number(prefix string, n int64) {
	o.buffer = strconv.AppendInt(append(o.buffer, prefix...), n, 10)
}

func (o *output) advance() {
	if o.done++; len(o.buffer) >= 1<<18 {
		o.flush()
	}
}

func (o *output) flush() {
	if o.err == nil {
		_, o.err = o.out.Write(o.buffer)
	}
	o.buffer = o.buffer[:0]
	if o.progress != nil {
		o.progress(o.done, o.total)
	}
}

func (o *output) finish() error {
	o.flush()
	return o.err
}

func modelledNote(t *analyze.Trace) string {
	if t.Modelled {
		return " (modelled time)"
	}
	return ""
}

func trackCount(calls []analyze.Call) (n int) {
	for i := range calls {
		n = max(n, int(calls[i].Track)+1)
	}
	return n
}
