package tcp

import (
	"sync"
	"testing"

	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

// A slowSocket stays in its first write until it is let go.
type slowSocket struct {
	countingSocket
	entered, letGo chan struct{}
}

func (s *slowSocket) Write(vector [][]byte) (int, error) {
	if s.writes == 0 {
		close(s.entered)
		<-s.letGo
	}
	return s.countingSocket.Write(vector)
}

func sendUnlocking(from, to *transporttest.Host, header byte) {
	from.Lock()
	defer from.Unlock()
	from.Link(to).(*link).SendUnlocking([]byte{header}, nil)
}

// startSlowWrite returns while a thread of a is writing the frame 1 to b.
func startSlowWrite(a, b *transporttest.Host, thread *sync.WaitGroup) *slowSocket {
	a.Lock()
	r := transportOf(a).links[b.Self].rails[0]
	slow := &slowSocket{countingSocket{Socket: r.socket}, make(chan struct{}), make(chan struct{})}
	r.socket = slow
	a.Unlock()
	thread.Go(func() { sendUnlocking(a, b, 1) })
	<-slow.entered
	return slow
}

func expectHeaders(t *testing.T, job *transporttest.Job, a, b *transporttest.Host, count int) {
	job.Until("the frames arrive", func() bool { return b.From(a).Has(1 + count) })
	for i, frame := range b.From(a).Frames[1:] {
		if frame.Header[0] != byte(1+i) {
			t.Fatalf("frame %d has the header %v", 1+i, frame.Header)
		}
	}
}

func TestOthersSendAndPollDuringAWrite(t *testing.T) {
	job, a, b, _ := connected(t, factory(t, false, nil))
	var thread sync.WaitGroup
	slow := startSlowWrite(a, b, &thread)
	for header := range byte(9) {
		sendUnlocking(a, b, 2+header)
		a.Poll()
	}
	close(slow.letGo)
	if thread.Wait(); slow.writes != 2 {
		t.Errorf("the frames took %d writes", slow.writes)
	}
	expectHeaders(t, job, a, b, 10)
}

func TestBodyStreamedDuringAWriteIsNotForgotten(t *testing.T) {
	job, a, b, _ := connected(t, factory(t, false, nil))
	var thread sync.WaitGroup
	slow := startSlowWrite(a, b, &thread)
	a.Lock()
	a.Link(b).Stream([]byte{2}, a.NewSource(make([]byte, 1<<20), 0))
	a.Unlock()
	a.Poll()
	close(slow.letGo)
	thread.Wait()
	expectHeaders(t, job, a, b, 2)
}

func TestThreadsLoseNothingWhileConnectionsAreCut(t *testing.T) {
	const threads, frames = 4, 2000
	job, a, b, _ := connected(t, factory(t, false, nil))
	var senders sync.WaitGroup
	for thread := range byte(threads) {
		senders.Go(func() {
			for i := range frames {
				a.Lock()
				a.Link(b).(*link).SendUnlocking([]byte{thread, byte(i), byte(i >> 8)}, nil)
				a.Unlock()
				if i%300 == 100 {
					cut(a)
				}
			}
		})
	}
	job.Until("the frames arrive", func() bool { return b.From(a).Has(1 + threads*frames) })
	senders.Wait()
	var next [threads]int
	for _, frame := range b.From(a).Frames[1:] {
		h := frame.Header
		if got := int(h[1]) | int(h[2])<<8; got != next[h[0]] {
			t.Fatalf("frame %d of thread %d comes in place of %d", got, h[0], next[h[0]])
		}
		next[h[0]]++
	}
}
