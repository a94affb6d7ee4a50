package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/navette-mpi/navette/internal/bench/results"
	"github.com/navette-mpi/navette/mpi"
)

// smallBytes is the size of the messages whose number is the subject.
const smallBytes = 8

// A backlog is small messages that differ in tag, from one rank of a pair to the other.
type backlog struct {
	subset
	inbox    []byte
	requests []mpi.Request
}

func (c subset) newBacklog(messages int) *backlog {
	return &backlog{subset: c, inbox: make([]byte, messages*smallBytes)}
}

func (b *backlog) length() int { return len(b.inbox) / smallBytes }

func (b *backlog) post(from int) {
	for i := range b.length() {
		b.requests = append(b.requests, b.Irecv(b.inbox[i*smallBytes:][:smallBytes], from, spareTag+i))
	}
}

func (b *backlog) send() {
	for i := range b.length() {
		b.requests = append(b.requests, b.Isend(payload(0, len(b.inbox))[i*smallBytes:][:smallBytes], b.other(), spareTag+i))
	}
}

// queueDepth times a ping-pong while both ranks have entries queued, and then matches those.
func queueDepth(world *mpi.Comm, o Options) ([]Series, error) {
	return withPair(world, func(c subset) (all []Series, err error) {
		named, wild := func(b *backlog) { b.post(c.other()) }, func(b *backlog) { b.post(mpi.AnySource) }
		for _, queue := range []struct {
			label       string
			fill, drain func(*backlog)
		}{
			{"behind posted receives", named, (*backlog).send},
			{"behind posted receives from any source", wild, (*backlog).send},
			{"behind unexpected messages", (*backlog).send, named},
		} {
			series := timesBy("entries queued", queue.label)
			for _, depth := range []int{0, 16, 256, 4096, 32768} {
				b := c.newBacklog(depth)
				queue.fill(b)
				if err := c.addLatency(&series, depth, o, 1, c.plain(make([]byte, smallBytes))); err != nil {
					return nil, err
				}
				queue.drain(b)
				if err := cmp.Or(mpi.Waitall(b.requests...), verify(b.inbox, 0, c.other())); err != nil {
					return nil, err
				}
			}
			all = append(all, series)
		}
		return all, nil
	})
}

// waitany has rank 0 post receives, ask for their messages, and complete them.
func waitany(world *mpi.Comm, o Options) ([]Series, error) {
	return withPair(world, func(c subset) (all []Series, err error) {
		for _, way := range []struct {
			label string
			some  func([]mpi.Request) (completed int, err error)
		}{
			{"Waitany", func(requests []mpi.Request) (int, error) {
				_, _, err := mpi.Waitany(requests)
				return 1, err
			}},
			{"Waitsome", func(requests []mpi.Request) (int, error) {
				completions, err := mpi.Waitsome(requests)
				return len(completions), err
			}},
			{"Waitall", func(requests []mpi.Request) (int, error) { return len(requests), mpi.Waitall(requests...) }},
		} {
			series := timesBy("requests", way.label)
			for _, count := range growing(1, 8, 4096) {
				b := c.newBacklog(count)
				seconds, err := slowest(c.Comm, o, func(check bool) error { return b.complete(way.some, check) })
				if err != nil {
					return nil, err
				}
				series.Add(count, seconds, func(round float64) float64 { return microseconds(round) / float64(count) })
			}
			all = append(all, series)
		}
		return all, nil
	})
}

func (b *backlog) complete(some func([]mpi.Request) (int, error), check bool) error {
	if b.requests = b.requests[:0]; b.Rank() == 1 {
		_, err := b.Recv([]byte{}, 0, ackTag)
		b.send()
		return cmp.Or(err, mpi.Waitall(b.requests...))
	}
	if check {
		clear(b.inbox)
	}
	b.post(1)
	err := b.Send([]byte{}, 1, ackTag)
	for left := b.length(); left > 0 && err == nil; {
		var completed int
		completed, err = some(b.requests)
		left -= completed
	}
	if err != nil || !check {
		return err
	}
	return verify(b.inbox, 0, 1)
}

// threads shares a number of messages among goroutines. Each streams from rank 0 to its twin on rank 1.
func threads(world *mpi.Comm, o Options) ([]Series, error) {
	const messages = 4096
	return withPair(world, func(c subset) ([]Series, error) {
		series := Series{Label: fmt.Sprintf("messages of %d bytes", smallBytes), Axis: "goroutines", Unit: results.MessagesPerMicro}
		for _, count := range growing(1, 2, 64) {
			seconds, err := slowest(c.Comm, o, func(check bool) error {
				var group sync.WaitGroup
				failures := make([]error, count)
				for i := range failures {
					group.Go(func() { failures[i] = c.streamOnTag(spareTag+i, messages/count, check) })
				}
				group.Wait()
				return errors.Join(failures...)
			})
			if err != nil {
				return nil, err
			}
			series.Add(count, seconds, func(round float64) float64 { return messages / microseconds(round) })
		}
		return []Series{series}, nil
	})
}

func (c subset) streamOnTag(tag, messages int, check bool) (err error) {
	if c.Rank() == 0 {
		for i := 0; i < messages && err == nil; i++ {
			err = c.Send(payload(tag*messages+i, smallBytes), 1, tag)
		}
		if err != nil {
			return err
		}
		return withoutStatus(c.Recv([]byte{}, 1, tag))
	}
	buffer := make([]byte, smallBytes)
	for i := 0; i < messages && err == nil; i++ {
		if _, err = c.Recv(buffer, 0, tag); err == nil && check {
			err = verify(buffer, tag*messages+i, 0)
		}
	}
	return cmp.Or(err, c.Send([]byte{}, 0, tag))
}
