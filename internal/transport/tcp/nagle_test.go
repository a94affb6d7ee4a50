package tcp

import (
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/transport/polled"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

// countingKernel counts what a rail asks of its kernel.
type countingKernel struct {
	polled.Gatherer
	gathers, releases, acks int
}

func (k *countingKernel) Gather(on bool) {
	if k.Gatherer.Gather(on); on {
		k.gathers++
	} else {
		k.releases++
	}
}

func (k *countingKernel) Acknowledge() {
	k.Gatherer.Acknowledge()
	k.acks++
}

func countKernel(t *testing.T, h, peer *transporttest.Host) *countingKernel {
	if !polled.Gathers {
		t.Skip("this system's sockets do not gather")
	}
	h.Lock()
	defer h.Unlock()
	transportOf(h).sockets.Disarm()
	r := transportOf(h).links[peer.Self].rails[0]
	counted := &countingKernel{Gatherer: r.kernel}
	r.kernel, r.mayGather = counted, true
	return counted
}

func TestEndOfAStreakArrivesWhileItsSenderComputes(t *testing.T) {
	job, a, b, _ := connected(t, factory(t, false, nil))
	sender, receiver := countKernel(t, a, b), countKernel(t, b, a)
	a.Lock() // for ever, as far as the transport can tell
	l := a.Link(b).(*link)
	for range 20 {
		l.streak.lastWrite = transportOf(a).now() + time.Hour // as if the machine were never slow
		l.Send([]byte{1}, nil, false)
	}
	job.Spin("the frames arrive", func() bool { return b.From(a).Has(21) }, b)
	a.Unlock()
	if b.Poll(); sender.gathers != 1 || sender.releases != 0 || receiver.acks == 0 {
		t.Errorf("the sender's kernel had %+v, and the receiver's %+v", *sender, *receiver)
	}
	if a.Poll(); sender.releases != 1 {
		t.Error("a poll does not end the gathering")
	}
}

func TestPairsOfFramesCostNoSocketOption(t *testing.T) {
	_, a, b, there := connected(t, factory(t, false, nil))
	back, kernels := b.FlowTo(a), []*countingKernel{countKernel(t, a, b), countKernel(t, b, a)}
	for range 10 {
		for _, flow := range []*transporttest.Flow{there, back} {
			flow.Send(8, false)
			flow.Send(8, false)
			flow.Check()
		}
	}
	for _, k := range kernels {
		if k.gathers+k.releases+k.acks > 0 {
			t.Errorf("a kernel had %+v", *k)
		}
	}
}
