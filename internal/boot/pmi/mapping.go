package pmi

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
)

// MaxSize is the largest job whose mapping is read.
const MaxSize = 1 << 24

// Run is some consecutive ranks on one host.
type Run struct{ Host, Ranks int }

// Mapping yields where the ranks run, in their order. Hosts are numbered by
// their first rank. It returns nil if the launcher does not say.
func (c *Client) Mapping(ctx context.Context) (iter.Seq[Run], error) {
	if c.Size > MaxSize {
		return nil, fmt.Errorf("a job of %d processes is more than the %d that can join through PMI", c.Size, MaxSize)
	}
	text, err := c.getText(ctx, "PMI_process_mapping")
	if errors.Is(err, ErrRefused) || err == nil && text == "" {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return parseMapping(text, c.Size)
}

// term is one part of a mapping: (first,nodes,ranks), or [terms]xN.
type term struct {
	first, nodes, ranks int
	inner               []term
	times               int
}

// parseMapping reads "(vector,term,...)". A list shorter than the job repeats.
func parseMapping(text string, size int) (iter.Seq[Run], error) {
	p := mappingParser{rest: strings.ReplaceAll(text, " ", "")}
	p.expect("(vector,")
	terms := p.terms(0)
	p.expect(")")
	if p.failed || p.rest != "" {
		return nil, fmt.Errorf("cannot read PMI_process_mapping %.80q", text)
	}
	return func(yield func(Run) bool) {
		d := dealer{left: size, hosts: map[int]int{}, yield: yield}
		if d.deal(term{inner: terms, times: size}); !d.stopped {
			yield(d.run)
		}
	}, nil
}

type mappingParser struct {
	rest   string
	failed bool
}

func (p *mappingParser) accept(token string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *mappingParser) expect(token string) { p.failed = !p.accept(token) || p.failed }

func (p *mappingParser) number(least int) int {
	after := strings.TrimLeft(p.rest, "0123456789")
	n, err := strconv.Atoi(strings.TrimSuffix(p.rest, after))
	p.rest, p.failed = after, p.failed || err != nil || n < least || n > MaxSize
	return n
}

func (p *mappingParser) terms(depth int) []term {
	const maxDepth = 16
	p.failed = p.failed || depth > maxDepth
	var terms []term
	for more := true; more && !p.failed; more = p.accept(",") {
		terms = append(terms, p.term(depth))
	}
	return terms
}

func (p *mappingParser) term(depth int) (t term) {
	switch {
	case p.accept("("):
		t.first = p.number(0)
		p.expect(",")
		t.nodes = p.number(1)
		p.expect(",")
		t.ranks = p.number(1)
		p.expect(")")
	case p.accept("["):
		t.inner = p.terms(depth + 1)
		p.expect("]x")
		t.times = p.number(1)
	default:
		t = term{first: p.number(0), nodes: 1, ranks: 1}
	}
	return t
}

// dealer hands out ranks. Every term takes at least one, so it ends in time.
type dealer struct {
	left    int
	hosts   map[int]int // by the launcher's number
	run     Run         // the latest, which may still grow
	yield   func(Run) bool
	stopped bool
}

func (d *dealer) deal(t term) {
	for i := 0; i < t.times && d.left > 0; i++ {
		for _, inner := range t.inner {
			d.deal(inner)
		}
	}
	for i := 0; i < t.nodes && d.left > 0; i++ {
		d.place(t.first+i, min(t.ranks, d.left))
	}
}

func (d *dealer) place(node, ranks int) {
	host, known := d.hosts[node]
	if !known {
		host = len(d.hosts)
		d.hosts[node] = host
	}
	d.left -= ranks
	if d.run.Host != host {
		if d.stopped = !d.yield(d.run); d.stopped {
			d.left = 0
		}
		d.run = Run{Host: host}
	}
	d.run.Ranks += ranks
}
