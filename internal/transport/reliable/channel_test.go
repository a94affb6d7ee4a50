package reliable

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/transport"
)

func TestBreakingRailsLoseRepeatAndReorderNothing(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			n, random := newNetwork(t), rand.New(rand.NewPCG(seed, 0))
			n.ends[0].Copies, n.ends[1].Copies = seed%3 == 0, seed%3 == 0
			for range 600 {
				n.randomStep(random)
			}
			for _, w := range slices.Clone(n.wires) {
				if w.cut {
					n.control(w, 0)
					n.control(w, 1)
				}
			}
			if len(n.wires) == 0 {
				n.connect()
			}
			n.settle()
			n.check()
			n.ends[0].Drained()
			n.ends[1].Drained()
			n.settle()
			if !n.ends[0].Drained() || !n.ends[1].Drained() {
				t.Error("an end is not drained after it has asked to be")
			}
		})
	}
}

func (n *network) randomStep(random *rand.Rand) {
	n.now += time.Duration(random.IntN(1e6))
	side, amount := random.IntN(2), 1+random.IntN(1<<random.IntN(19))
	e, choice := n.ends[side], random.IntN(100)
	if len(n.wires) == 0 || choice < 3 && len(n.wires) < 4 {
		n.connect()
		return
	}
	w := n.wires[random.IntN(len(n.wires))]
	switch {
	case choice < 6:
		n.control(w, side)
	case choice < 11:
		e.stream(amount, random.IntN(2) == 0)
	case choice < 20:
		e.Send(e.next(min(amount-1, MaxBody)))
	case choice < 23:
		header, body := e.next(min(amount, MaxBody))
		e.Borrow(header, body)
		if rail := w.rails[side]; rail != nil && len(rail.Output(nil, false)) > 0 {
			n.write(w, side, random.IntN(2*amount))
		}
		e.Return()
		clear(body)
	case choice < 60:
		n.write(w, side, amount)
	default:
		n.read(w, side, amount)
	}
}

func TestBodiesAreStripedByTheSpeedOfEachRail(t *testing.T) {
	const (
		size         = 16 << 20
		socketBuffer = 2 << 20
		step         = 200 * time.Microsecond
	)
	for _, bytesPerStep := range [][]int{{5000, 10000}, {100000, 5000}, {2500, 25000, 25000}} {
		n, total := newNetwork(t), 0
		for _, rate := range bytesPerStep {
			n.connect()
			total += rate
		}
		var start time.Duration
		for round := range 2 { // the first measures
			start = n.now
			n.ends[0].stream(size, false)
			for !n.ends[0].sources[round].ended {
				for slices.ContainsFunc(n.wires, func(w *wire) bool { return n.write(w, 0, socketBuffer-len(w.flying[0])) > 0 }) {
				}
				n.now += step
				for i, w := range n.wires {
					n.read(w, 0, bytesPerStep[i])
					n.write(w, 1, size)
					n.read(w, 1, size)
				}
			}
		}
		n.check()
		if steps, ideal := int((n.now-start)/step), size/total; steps*95 > ideal*100 {
			t.Errorf("rails of %v bytes a step took %d steps; %d would fill them all", bytesPerStep, steps, ideal)
		}
	}
}

func TestFramesOvertakeALongBody(t *testing.T) {
	n := newNetwork(t)
	w, from, to := n.connect(), n.ends[0], n.ends[1]
	from.stream(4*maxPiece, false)
	n.write(w, 0, 100)
	from.Send(from.next(1))
	for len(to.got) < 2 {
		n.write(w, 0, 1<<16)
		n.read(w, 0, 1<<16)
	}
	if to.got[0].ended {
		t.Error("the frame waited for the whole body")
	}
}

func TestCopiedBodyIsReleasedUnacknowledgedAndKeptOnlyInFlight(t *testing.T) {
	n := newNetwork(t)
	w, from := n.connect(), n.ends[0]
	from.Copies, n.ends[1].Copies = true, true
	from.stream(100*MaxBody, false)
	for n.write(w, 0, MaxBody); !from.sources[0].ended; n.write(w, 0, MaxBody) {
		n.read(w, 0, 1<<20)
		n.write(w, 1, 1<<20)
		if n.read(w, 1, 1<<20); from.kept.Len() > 12 {
			t.Fatalf("%d packets are kept", from.kept.Len())
		}
	}
	if n.ends[1].got[0].ended {
		t.Error("the source was kept until the body had landed")
	}
	n.settle()
	n.check()
}

func TestReceiverOfABodyIsNotDrainedBeforeItsSenderKnows(t *testing.T) {
	n := newNetwork(t)
	w, from, to := n.connect(), n.ends[0], n.ends[1]
	from.stream(1000, false)
	n.write(w, 0, 1<<20)
	n.read(w, 0, 1<<20)
	if !to.got[0].ended || from.sources[0].ended || to.Drained() {
		t.Error("the receiver could exit with the only acknowledgement of a body")
	}
}

func TestOneWayTrafficKeepsLittle(t *testing.T) {
	n := newNetwork(t)
	n.connect()
	from := n.ends[0]
	for range 1000 {
		from.Send(from.next(4000))
		n.settle()
		if kept := from.kept.Len(); kept*4000 > ackAfter+4000 {
			t.Fatalf("%d packets are kept", kept)
		}
	}
}

// counter is a receiver that discards all.
type counter struct{ frames int }

func (c *counter) Deliver(_, _ []byte)             { c.frames++ }
func (c *counter) Land([]byte, int) transport.Sink { c.frames++; return nil }
func (c *counter) Lost(error)                      {}

func newRail(receiver transport.Receiver) *Rail {
	return NewChannel(NewPool(func() time.Duration { return 0 }), func() transport.Receiver { return receiver }).AddRail()
}

func feed(rail *Rail, data []byte, step int) error {
	for len(data) > 0 {
		space := rail.Space()
		if len(space) == 0 {
			panic("no room to read")
		}
		n := copy(space[:min(step, len(space))], data)
		if err := rail.Filled(n); err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}

func TestSmallFramesAllocateNothing(t *testing.T) {
	var got counter
	a, b := newRail(&got), newRail(&got)
	frame, vector := make([]byte, 32), make([][]byte, 0, MaxVector)
	pass := func(from, to *Rail) {
		from.channel.Send(frame, frame)
		for _, part := range from.Output(vector, true) {
			if err := feed(to, part, len(part)); err != nil {
				t.Fatal(err)
			}
			from.Wrote(len(part))
		}
		to.channel.Collect()
	}
	if allocations := testing.AllocsPerRun(1000, func() { pass(a, b); pass(b, a) }); allocations > 0 || got.frames != 2002 {
		t.Errorf("%v allocations a round, %d frames", allocations, got.frames)
	}
}

func encode(h head, payload ...byte) []byte {
	if h.length == 0 {
		h.length = len(payload)
	}
	data := make([]byte, h.size())
	h.put(data)
	return append(data, payload...)
}

func announcement(size uint64) []byte {
	return encode(head{kind: kindBatch, sequence: 1}, binary.LittleEndian.AppendUint64([]byte{streamedBit | 1, 8, 0, 0, 'h'}, size)...)
}

func pieceOfFirst(offset uint64, length int) []byte {
	return encode(head{kind: kindPiece, sequence: 2, body: 1, offset: offset}, make([]byte, length)...)
}

var malformedInputs = map[string][]byte{
	"unknown kind":           encode(head{kind: 9}),
	"absurd batch":           encode(head{kind: kindBatch, sequence: 1, length: 1<<31 - 1}),
	"absurd piece":           encode(head{kind: kindPiece, sequence: 1, length: 1<<31 - 1}),
	"absurd body":            announcement(1 << 63),
	"empty body":             announcement(0),
	"frame past its batch":   encode(head{kind: kindBatch, sequence: 1}, 1, 200, 0, 0, 'h'),
	"frame without a header": encode(head{kind: kindBatch, sequence: 1}, 0, 0, 0, 0),
	"ack of the unsent":      encode(head{kind: kindAck, acknowledged: 1}),
	"receipt for the unsent": encode(head{kind: kindAck, sequence: 1}),
	"piece of no body":       pieceOfFirst(0, 64),
	"piece past its body":    append(announcement(100), pieceOfFirst(64, 64)...),
	"piece that wraps":       append(announcement(100), pieceOfFirst(1<<64-64, 64)...),
	"piece off the granule":  append(announcement(200), pieceOfFirst(1, 64)...),
}

func TestMalformedInputIsAnError(t *testing.T) {
	for name, data := range malformedInputs {
		if err := feed(newRail(new(counter)), data, 7); err == nil || !strings.Contains(err.Error(), "malformed") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// FuzzInput demands that the outcome does not depend on how reads cut the bytes.
func FuzzInput(f *testing.F) {
	for _, data := range malformedInputs {
		f.Add(data, uint8(3))
	}
	f.Add(slices.Concat(announcement(100), pieceOfFirst(0, 100), encode(head{kind: kindGoodbye})), uint8(50))
	f.Fuzz(func(t *testing.T, data []byte, step uint8) {
		var whole, cut counter
		rail := newRail(&whole)
		wholeErr, cutErr := feed(rail, data, len(data)), feed(newRail(&cut), data, 1+int(step))
		if whole != cut || fmt.Sprint(wholeErr) != fmt.Sprint(cutErr) {
			t.Errorf("at once: %d frames, %v; in steps: %d frames, %v", whole.frames, wholeErr, cut.frames, cutErr)
		}
		rail.Output(nil, true)
		rail.channel.Lose(errors.New("the end"))
		rail.channel.Fail()
	})
}
