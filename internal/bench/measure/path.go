package measure

import (
	"cmp"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/mpi"
)

// A path is what messages from one rank to another cost.
type path struct {
	OneWay        machine.Time // of a small message, overheads included
	Send, Receive machine.Time // overheads
	Wire          machine.Wire // without its latency
	EagerLimit    int

	SendBandwidth, ReceiveBandwidth float64 // of a core that copies to and from a network
}

// The tags of the leading rank's messages say what the other is to do.
const (
	answerTag = iota
	echoTag
	silentTag
	stopTag
)

const (
	largest    = 64 << 20 // message between hosts
	inCache    = 1 << 20  // and within one, as most are
	leastEager = 1 << 10
)

// timePath is called by all ranks. Only a network may be shaped.
func timePath(world *mpi.Comm, a, b int, network bool) (p path, err error) {
	switch l := (&leader{world: world, peer: b}); world.Rank() {
	case a:
		l.room = filled(largest)
		p = l.measure(network)
		err = cmp.Or(l.err, world.Send([]byte{}, b, stopTag))
	case b:
		err = answer(world, a)
	}
	if err != nil {
		return p, err
	}
	return world.BcastValue(p, a)
}

// filled returns memory whose pages exist.
func filled(bytes int) []byte { return slices.Repeat([]byte{1}, bytes) }

func answer(world *mpi.Comm, leader int) error {
	for room := filled(largest); ; {
		s, err := world.Recv(room, leader, mpi.AnyTag)
		if err == nil && s.Tag == answerTag {
			err = world.Send(room[:0], leader, answerTag)
		} else if err == nil && s.Tag == echoTag {
			err = world.Send(room[:s.Count], leader, answerTag)
		}
		if err != nil || s.Tag == stopTag {
			return err
		}
	}
}

// A leader times exchanges with its peer, in seconds. After an error it does nothing.
type leader struct {
	world *mpi.Comm
	peer  int
	room  []byte
	swept int // in room
	err   error
}

func (l *leader) send(bytes, tag int) {
	if l.err == nil {
		l.err = l.world.Send(l.room[:bytes], l.peer, tag)
	}
}

func (l *leader) receive() {
	if l.err == nil {
		_, l.err = l.world.Recv(l.room, l.peer, answerTag)
	}
}

func (l *leader) time(work func()) float64 {
	start := l.world.Wtime()
	work()
	return l.world.Wtime() - start
}

// rest lets a shaped link earn its tokens again. Like a program that computes, it keeps its core and fills the caches.
func (l *leader) rest(seconds float64) {
	const line, linesPerTurn = 64, 16
	now := l.world.Wtime()
	for end := now + seconds; now < end; now = l.world.Wtime() {
		l.world.Charge(time.Duration((end-now)*1e9) + 1)
		for range linesPerTurn {
			l.swept = (l.swept + line) % len(l.room)
			l.room[l.swept]++
		}
	}
}

// repeat takes up to 301 samples, as many as fit in some 50 ms.
func (l *leader) repeat(least int, sample func() float64) (samples []float64) {
	const most, patience = 301, 0.05
	for end := l.world.Wtime() + patience; len(samples) < least || len(samples) < most && l.world.Wtime() < end; {
		samples = append(samples, sample())
	}
	return samples
}

func (l *leader) median(sample func() float64) float64 { return middle(l.repeat(3, sample)) }

func middle(samples []float64) float64 {
	slices.Sort(samples)
	return samples[len(samples)/2]
}

// deliver times a message and its empty answer.
func (l *leader) deliver(bytes int) float64 {
	return l.time(func() {
		l.send(bytes, answerTag)
		l.receive()
	})
}

func asTime(seconds float64) machine.Time {
	return machine.Time(min(max(seconds, 0), 1) * float64(machine.Second))
}

func (l *leader) measure(network bool) (p path) {
	l.deliver(0) // which connects
	p.EagerLimit = l.eagerLimit()
	clock := l.median(func() float64 { return l.time(func() {}) })
	roundTrip := l.median(func() float64 { return l.deliver(0) }) - clock
	// moving returns the time of a message's bytes alone.
	moving := func(bytes int, rest float64) float64 {
		trips := roundTrip
		if bytes > p.EagerLimit {
			trips *= 2
		}
		samples := l.repeat(5, func() float64 { l.rest(rest); return l.deliver(bytes) })
		took := middle(samples)
		if network { // where samples are long and few, and a disturbance can only slow them
			took = slices.Min(samples)
		}
		return max(took-trips-clock, float64(bytes)/machine.Endless)
	}
	if network {
		p.Wire = l.measureWire(moving, roundTrip)
	} else {
		p.Wire.Bandwidth = max(inCache/16/moving(inCache/16, 0), inCache/moving(inCache, 0))
	}
	bytes := min(p.EagerLimit, 32<<10)
	c := l.typicalCosts(bytes, roundTrip, roundTrip+2*float64(bytes)/p.Wire.Bandwidth)
	oneWay, send, receive := (c[emptyTrip]-clock)/2, c[emptySend]-clock, c[emptyReceive]-clock
	share := min(1, oneWay/max(send+receive, 1e-12)) // the two overlap where sending delivers
	p.OneWay, p.Send, p.Receive = asTime(oneWay), asTime(share*send), asTime(share*receive)
	// A copy is no slower than the wire, whose bandwidth includes it, and one that takes no time gives 0.
	copying := func(seconds float64) float64 {
		if seconds < 1e-7 || bytes == 0 {
			return 0
		}
		return max(float64(bytes)/seconds, p.Wire.Bandwidth)
	}
	if network {
		p.SendBandwidth, p.ReceiveBandwidth = copying(c[fullSend]-clock-share*send), copying(c[fullReceive]-clock-share*receive)
	}
	return p
}

// measureWire finds the bandwidth from a large message. If small ones are far quicker after a rest,
// the wire is a token bucket, whose size is the head start of the first that is not.
func (l *leader) measureWire(moving func(bytes int, rest float64) float64, roundTrip float64) machine.Wire {
	const small, enough = 32 << 10, 0.04
	large := 4 * small
	for large < largest && l.deliver(large) < enough+8*roundTrip && l.err == nil {
		large *= 2
	}
	long := moving(large, l.deliver(large)/2)
	overall, quick := float64(large)/long, 0.0
	for bytes := small; bytes <= large/2; bytes *= 2 {
		took := moving(bytes, 2*float64(bytes)/overall)
		if rate := float64(bytes) / took; rate >= 2*overall {
			quick = max(quick, rate)
			continue
		}
		steady := float64(large-bytes) / max(long-took, long/8)
		if burst := bytes - int(took*steady); quick > steady && burst >= small {
			return machine.Wire{Bandwidth: steady, Burst: burst, BurstBandwidth: quick}
		}
		break
	}
	return machine.Wire{Bandwidth: overall}
}

// What eager messages cost a core. The empty ones follow one another, and the full ones follow some computing.
const (
	emptyTrip = iota
	emptySend
	emptyReceive
	fullSend
	fullReceive
	costs
)

// typicalCosts takes them in turn, in several rounds, so that a disturbance spoils no more than a few samples of each.
func (l *leader) typicalCosts(bytes int, emptyTakes, fullTakes float64) (typical [costs]float64) {
	const rounds = 7
	sending := func(bytes int, rest float64) float64 {
		defer l.receive()
		l.rest(rest)
		return l.time(func() { l.send(bytes, answerTag) })
	}
	receiving := func(bytes int, rest float64) float64 {
		l.send(bytes, echoTag)
		l.rest(rest)
		return l.time(l.receive)
	}
	var medians [costs][]float64
	for range rounds {
		for cost, sample := range [costs]func() float64{
			emptyTrip:    func() float64 { return l.deliver(0) },
			emptySend:    func() float64 { return sending(0, 0) },
			emptyReceive: func() float64 { return receiving(0, 2*emptyTakes) },
			fullSend:     func() float64 { return sending(bytes, fullTakes) },
			fullReceive:  func() float64 { return receiving(bytes, 2*fullTakes) },
		} {
			medians[cost] = append(medians[cost], l.median(sample))
		}
	}
	for cost := range typical {
		typical[cost] = middle(medians[cost])
	}
	return typical
}

func (l *leader) eagerLimit() int {
	c, _ := comm.Unwrap(l.world)
	conn, err := c.ConnTo(l.peer, "")
	if model := c.Engine().Process().Model(); model != nil {
		return model.Machine().EagerLimit
	}
	if l.err = cmp.Or(l.err, err); conn == nil { // the two share a process
		return leastEager
	}
	return min(max(conn.EagerLimit(), 0), inCache)
}

// timeAllPairs is called by all ranks. It returns the bytes a second when those of one host exchange in pairs.
func timeAllPairs(world *mpi.Comm, ranks []int) (bandwidth float64, err error) {
	const warmUp, rounds = 4, 32
	if at := slices.Index(ranks, world.Rank()); at >= 0 && at^1 < len(ranks) {
		out, in, start := filled(inCache), filled(inCache), 0.0
		for round := -warmUp; round < rounds && err == nil; round++ {
			if round == 0 {
				start = world.Wtime()
			}
			_, err = world.Sendrecv(out, ranks[at^1], silentTag, in, ranks[at^1], silentTag)
		}
		bandwidth = rounds * inCache / (world.Wtime() - start)
	}
	if err != nil {
		return 0, err
	}
	return world.AllreduceOne(bandwidth, mpi.Sum)
}
