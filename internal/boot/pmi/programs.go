package pmi

import (
	"context"
	"fmt"
	"sort"
)

// A Span is the consecutive ranks that run one of the job's programs, up to End.
type Span struct{ Program, End int }

// Programs returns the spans of all ranks, in their order. PMI-1 tells a process
// of its own program only, which then stands for all.
func (c *Client) Programs(ctx context.Context) (spans []Span, err error) {
	if !c.bridged {
		return []Span{{c.Program, c.Size}}, nil
	}
	programOf := func(rank int) (program int) {
		var reply message
		if err == nil {
			reply, err = c.ask(ctx, fmt.Sprint("cmd=get_appnum owner=", rank), "appnum")
		}
		if err == nil {
			program, err = reply.number("appnum")
		}
		return program
	}
	for first, last := 0, programOf(c.Size-1); first < c.Size && err == nil; {
		span := Span{programOf(first), c.Size}
		if span.Program != last {
			span.End = first + 1 + sort.Search(c.Size-first-1, func(i int) bool { return programOf(first+1+i) != span.Program })
		}
		spans, first = append(spans, span), span.End
	}
	return spans, err
}
