package transporttest

import (
	"bytes"
	"math/rand/v2"

	"github.com/navette-mpi/navette/internal/transport"
)

// A Flow sends numbered frames one way and checks what arrives.
type Flow struct {
	from, to *Host
	sent     []Frame
	sources  []*Source
}

// FlowTo returns the flow from h to peer, which must carry all such frames.
func (h *Host) FlowTo(peer *Host) *Flow { return &Flow{from: h, to: peer} }

func (f *Flow) next(size int, streamed bool) Frame {
	n := len(f.sent)
	seed := n<<12 ^ int(f.from.Self.Index)<<6 ^ int(f.to.Self.Index)
	frame := Frame{Header: Pattern(^seed, 1+n%transport.MaxHeader), Body: Pattern(seed, size), Streamed: streamed}
	f.sent = append(f.sent, frame)
	return frame
}

// Send sends the next frame through Link.Send.
func (f *Flow) Send(size int, more bool) {
	frame := f.next(size, false)
	f.from.Send(f.to, frame.Header, frame.Body, more)
}

// Stream sends the next frame through Link.Stream.
func (f *Flow) Stream(size int, layout Layout) {
	frame := f.next(size, true)
	f.sources = append(f.sources, f.from.Stream(f.to, frame.Header, frame.Body, layout))
}

// Random sends a frame of random kind and size, small ones most often.
func (f *Flow) Random(random *rand.Rand) {
	if random.IntN(5) == 0 {
		f.Stream(1+random.IntN(1<<random.IntN(20)), Layout(random.IntN(2)))
		return
	}
	limit := min(1<<random.IntN(18), f.from.Path(f.to).MaxBody)
	f.Send(random.IntN(limit+1), random.IntN(2) == 0)
}

// Done reports whether all frames have ended and all sources are released.
func (f *Flow) Done() bool {
	for _, source := range f.sources {
		if !source.Released {
			return false
		}
	}
	return f.to.From(f.from).Has(len(f.sent))
}

// Check drives the job until the flow is done, and compares both ends.
func (f *Flow) Check() {
	t := f.from.job.t
	t.Helper()
	inbox := f.to.From(f.from)
	f.from.job.Until("all frames arrive", func() bool { return f.Done() || inbox.Cause != nil })
	if len(inbox.Frames) != len(f.sent) {
		t.Fatalf("%d frames arrived of %d (lost: %v)", len(inbox.Frames), len(f.sent), inbox.Cause)
	}
	for i, got := range inbox.Frames {
		want := f.sent[i]
		switch {
		case got.Err != nil:
			t.Fatalf("frame %d landed with %v", i, got.Err)
		case !bytes.Equal(got.Header, want.Header) || got.Streamed != want.Streamed:
			t.Fatalf("frame %d has header %x, streamed %t; want %x, %t", i, got.Header, got.Streamed, want.Header, want.Streamed)
		case !bytes.Equal(got.Body, want.Body) && (!got.Streamed || got.Body != nil):
			t.Fatalf("frame %d has a wrong body of %d bytes; sent %d, streamed %t", i, len(got.Body), len(want.Body), want.Streamed)
		}
	}
	for i, source := range f.sources {
		if source.Err != nil {
			t.Fatalf("source %d was released with %v", i, source.Err)
		}
	}
}
