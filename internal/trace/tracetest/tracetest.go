// Package tracetest writes the traces of imagined jobs, with exact times, for tests.
package tracetest

import (
	"fmt"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// Latency is how long every message flies, and Step how long any other step takes.
const (
	Latency = 500 * time.Nanosecond
	Step    = 100 * time.Nanosecond
)

// Config describes a job. Its zero values give one rank per process and true clocks.
type Config struct {
	Ranks      int
	PerProcess int
	Modelled   bool
	Program    string
	File       string
	// Clock returns what a rank's clock reads at a true time.
	Clock func(rank int, now time.Duration) time.Duration
}

// A Job is a run whose calls a test spells out. A send must be spelled before its receive.
type Job struct {
	Dir   string
	Ranks []*Rank

	config  Config
	t       testing.TB
	request uint64
}

// A Rank has its own time, which each of its calls advances.
type Rank struct {
	Now      time.Duration
	Writer   *format.Writer
	Internal bool // the messages that it sends from now on are the library's

	job    *Job
	number int
	sites  map[format.Site]format.SiteID
}

// A Message is on its way.
type Message struct {
	from, to, tag, bytes int
	sent                 time.Duration
	queued, internal     bool
}

// Delay makes a message fly for longer.
func (m *Message) Delay(by time.Duration) { m.sent += by }

// A Request is a receive that has started.
type Request uint64

const world = 0x5eed

// New starts a job in a new directory.
func New(t testing.TB, config Config) *Job {
	j := &Job{Dir: t.TempDir(), config: config, t: t}
	per := max(config.PerProcess, 1)
	for first := 0; first < config.Ranks; first += per {
		header := format.Header{
			Job: 7, WorldSize: config.Ranks, FirstRank: first, Ranks: min(per, config.Ranks-first), Modelled: config.Modelled,
			Host: fmt.Sprint("node", first/64), Program: config.Program, Origin: time.Unix(1_700_000_000, 0),
		}
		w, err := format.Create(j.Dir, header)
		if err != nil {
			t.Fatal(err)
		}
		sites := map[format.Site]format.SiteID{}
		for i := range header.Ranks {
			j.Ranks = append(j.Ranks, &Rank{Writer: w, job: j, number: first + i, sites: sites})
		}
	}
	return j
}

// Close ends all files.
func (j *Job) Close() {
	for i := 0; i < len(j.Ranks); i += max(j.config.PerProcess, 1) {
		if err := j.Ranks[i].Writer.Close(); err != nil {
			j.t.Fatal(err)
		}
	}
}

// Load ends all files and reads them.
func (j *Job) Load() *analyze.Trace {
	j.Close()
	loaded, err := analyze.Load(j.Dir, analyze.Options{AllSteps: true})
	if err != nil {
		j.t.Fatal(err)
	}
	return loaded
}

// Barrier is called by every rank, and ends after the last has come.
func (j *Job) Barrier(line int) {
	var last time.Duration
	for _, r := range j.Ranks {
		last = max(last, r.Now)
	}
	for _, r := range j.Ranks {
		span := r.Enter("Barrier", format.Collective, line, analyze.None, analyze.None)
		r.Now = last + Latency
		r.Leave(span)
	}
}

func (r *Rank) clock() time.Duration {
	if r.job.config.Clock != nil {
		return r.job.config.Clock(r.number, r.Now)
	}
	return r.Now
}

// Enter starts a call or a region.
func (r *Rank) Enter(name string, class format.Class, line, peer, tag int) format.Span {
	return r.enter(name, class, line, format.Call{Peer: peer, Tag: tag})
}

func (r *Rank) enter(name string, class format.Class, line int, call format.Call) format.Span {
	site := format.Site{Name: name, Class: class, File: r.job.config.File, Line: line, Function: "main.step"}
	if site.File == "" {
		site.File = "/src/app/main.go"
	}
	id, known := r.sites[site]
	if !known {
		id = r.Writer.Define(site)
		r.sites[site] = id
	}
	call.Site, call.Context, call.Members = id, world, len(r.job.Ranks)
	return r.Writer.Enter(r.clock(), r.number, call)
}

// Leave ends it, a step later.
func (r *Rank) Leave(span format.Span) {
	r.Now += Step
	r.Writer.Leave(r.clock(), span)
}

// Compute spends time in a region.
func (r *Rank) Compute(name string, d time.Duration) {
	span := r.Enter(name, format.Region, 1, analyze.None, analyze.None)
	r.Now += d - Step
	r.Leave(span)
}

func (r *Rank) emit(m *Message, request Request, send bool, kinds ...format.Kind) {
	for _, kind := range kinds {
		r.Writer.Event(r.clock(), &format.Event{
			Kind: kind, Send: send, Internal: m.internal, Rank: r.number, Request: uint64(request), Context: world,
			Source: m.from, Peer: m.to, Tag: m.tag, Bytes: m.bytes,
		})
	}
}

func (r *Rank) activate(m *Message, send bool) Request {
	r.job.request++
	r.emit(m, Request(r.job.request), send, format.RequestActivate)
	return Request(r.job.request)
}

func (r *Rank) transfer(m *Message, request Request, send bool) {
	r.emit(m, request, send, format.TransferBegin)
	r.Now += Step
	r.emit(m, request, send, format.TransferEnd, format.RequestComplete)
}

// Send is a send that completes at once.
func (r *Rank) Send(line, to, tag, bytes int) *Message { return r.SendUntil(line, to, tag, bytes, 0) }

// SendUntil is a send whose data does not move before a given time.
func (r *Rank) SendUntil(line, to, tag, bytes int, until time.Duration) *Message {
	m := &Message{from: r.number, to: to, tag: tag, bytes: bytes, sent: r.Now, internal: r.Internal}
	span := r.Enter("Send", format.Send, line, to, tag)
	request := r.activate(m, true)
	r.Now = max(r.Now, until)
	r.transfer(m, request, true)
	r.emit(m, request, true, format.RequestNotify)
	r.Leave(span)
	return m
}

// Offer starts a send in a call of any name. It lasts until Finish.
func (r *Rank) Offer(name string, class format.Class, line, to, tag, bytes int) (*Message, Request) {
	m := &Message{from: r.number, to: to, tag: tag, bytes: bytes, sent: r.Now, internal: r.Internal}
	defer r.Leave(r.Enter(name, class, line, to, tag))
	return m, r.activate(m, true)
}

// Finish lets the data of a send move.
func (r *Rank) Finish(m *Message, request Request) { r.transfer(m, request, true) }

// Withdraw ends a send as cancelled.
func (r *Rank) Withdraw(m *Message, request Request) {
	withdrawn := *m
	withdrawn.bytes = 0
	r.emit(&withdrawn, request, true, format.RequestComplete, format.RequestNotify)
}

// Remove takes a message from the unexpected queue, as a matched probe does, or its cancellation.
func (r *Rank) Remove(m *Message) { r.emit(m, 0, false, format.UnexpectedRemove) }

// Mrecv receives the message of a matched probe.
func (r *Rank) Mrecv(line int, m *Message) {
	defer r.Leave(r.Enter("Mrecv", format.Receive, line, analyze.None, analyze.None))
	request := r.activate(m, false)
	r.transfer(m, request, false)
	r.Notice(request)
}

// Queue lets a message arrive unexpected, waiting for it if need be.
func (r *Rank) Queue(m *Message) {
	r.Now, m.queued = max(r.Now, m.sent+Latency), true
	r.emit(m, 0, false, format.MessageArrived, format.PostedSearchBegin, format.UnexpectedInsert, format.PostedSearchEnd)
}

// Recv receives a message.
func (r *Rank) Recv(line int, m *Message) {
	span := r.Enter("Recv", format.Receive, line, m.from, m.tag)
	var request Request
	if m.queued {
		request = r.activate(m, false)
		r.emit(m, request, false, format.UnexpectedSearchBegin, format.RequestMatchUnexpected)
		r.emit(m, 0, false, format.UnexpectedRemove, format.UnexpectedSearchEnd)
		r.transfer(m, request, false)
	} else {
		request = r.post(m)
		r.Deliver(m, request)
	}
	r.Notice(request)
	r.Leave(span)
}

func (r *Rank) post(m *Message) Request {
	request := r.activate(m, false)
	r.emit(m, request, false, format.UnexpectedSearchBegin, format.UnexpectedSearchEnd, format.PostedInsert)
	return request
}

// Irecv posts a receive for a message.
func (r *Rank) Irecv(line int, m *Message) Request {
	defer r.Leave(r.Enter("Irecv", format.Start, line, m.from, m.tag))
	return r.post(m)
}

// Deliver lets a message arrive for a posted receive, waiting for it if need be.
func (r *Rank) Deliver(m *Message, request Request) {
	r.Now = max(r.Now, m.sent+Latency)
	r.emit(m, 0, false, format.MessageArrived, format.PostedSearchBegin)
	r.emit(m, request, false, format.PostedRemove, format.MessageMatchPosted, format.PostedSearchEnd)
	r.transfer(m, request, false)
}

// Notice tells the program that a request is complete.
func (r *Rank) Notice(request Request) {
	r.Writer.Event(r.clock(), &format.Event{Kind: format.RequestNotify, Request: uint64(request)})
}

// Poll makes tests that find nothing, a gap apart, until a time.
func (r *Rank) Poll(name string, class format.Class, line int, gap, until time.Duration) {
	for ; r.Now < until; r.Now += gap {
		r.Leave(r.Enter(name, class, line, analyze.None, analyze.None))
	}
}

// Access is a one-sided call.
func (r *Rank) Access(name string, line, peer, bytes int) {
	r.Leave(r.enter(name, format.OneSided, line, format.Call{Peer: peer, Tag: analyze.None, Bytes: bytes}))
}

// Ring is a job's main loop: each rank computes for a while, passes a message on, and meets the others.
func (j *Job) Ring(rounds int, work func(rank, round int) time.Duration) {
	n := len(j.Ranks)
	messages := make([]*Message, n)
	for round := range rounds {
		for i, r := range j.Ranks {
			r.Compute("solve", work(i, round))
			messages[(i+1)%n] = r.Send(20, (i+1)%n, round, 8<<(round%12))
		}
		for i, r := range j.Ranks {
			r.Recv(21, messages[i])
		}
		j.Barrier(22)
	}
}
