package bind

import (
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
)

const (
	queuesCategory     = "queues"
	trafficCategory    = "traffic"
	transportsCategory = "transports"
)

// A performanceVariable is one MPI_UNSIGNED_LONG_LONG.
type performanceVariable struct {
	name, meaning, category string
	class                   int32
	perComm                 bool

	// tallied says that it is made from the engine's events, and so must be started.
	// The others cost nothing, run all the time, and are read-only.
	tallied bool

	// read is called only once MPI has been initialized.
	read func(c *communicator) uint64
}

// withinProcess is the path of a message to oneself.
const withinProcess = "self"

// paths are the first words of the names that transports give their links.
var paths = []string{withinProcess, "shm", "tcp", "ofi", "relay"}

func ownVariables() []performanceVariable {
	queues := func(c *communicator) (posted, unexpected int) {
		if c == nil {
			return ownRank.Queues(nil)
		}
		return ownRank.Queues(func(context engine.Context) bool { return context == c.Context() })
	}
	posted := func(c *communicator) uint64 { n, _ := queues(c); return uint64(n) }
	unexpected := func(c *communicator) uint64 { _, n := queues(c); return uint64(n) }
	const level, peak, counter, sum = MPI_T_PVAR_CLASS_LEVEL, MPI_T_PVAR_CLASS_HIGHWATERMARK, MPI_T_PVAR_CLASS_COUNTER, MPI_T_PVAR_CLASS_AGGREGATE
	all := []performanceVariable{
		{"posted_queue_length", "Receives that wait for a message.", queuesCategory, level, false, false, posted},
		{"unexpected_queue_length", "Messages that wait for a receive.", queuesCategory, level, false, false, unexpected},
		{"comm_posted_queue_length", "Receives of one communicator that wait for a message.", queuesCategory, level, true, false, posted},
		{"comm_unexpected_queue_length", "Messages of one communicator that wait for a receive.", queuesCategory, level, true, false, unexpected},
		{"unexpected_queue_peak", "The most messages that have waited for a receive.", queuesCategory, peak, false, true, unexpected},
		{"messages_received", "Messages that have arrived.", trafficCategory, counter, false, true,
			func(*communicator) uint64 { return tools.tally.received.messages }},
		{"bytes_received", "Bytes that receives have taken.", trafficCategory, sum, false, true,
			func(*communicator) uint64 { return tools.tally.received.bytes }},
	}
	for _, path := range paths {
		all = append(all,
			performanceVariable{"messages_sent_" + path, "Messages sent by this path.", trafficCategory, counter, false, true,
				func(*communicator) uint64 { return tools.tally.sentBy(path).messages }},
			performanceVariable{"bytes_sent_" + path, "Bytes sent by this path.", trafficCategory, sum, false, true,
				func(*communicator) uint64 { return tools.tally.sentBy(path).bytes }})
	}
	for _, path := range paths[1:] {
		all = append(all, performanceVariable{"links_" + path, "Links to other processes by this path.", transportsCategory, level, false, false,
			func(*communicator) (links uint64) {
				for conn := range process.Conns() {
					if strings.HasPrefix(conn.Network(), path) {
						links++
					}
				}
				return links
			}})
	}
	return all
}

// transportVariables keep their last readings once the transports have closed.
func transportVariables() (all []performanceVariable) {
	for i, counter := range process.Counters() {
		all = append(all, performanceVariable{counter.Name, counter.Meaning, transportsCategory, MPI_T_PVAR_CLASS_COUNTER, false, false,
			func(*communicator) uint64 {
				if now := process.Counters(); i < len(now) {
					counter = now[i]
				}
				return counter.Value
			}})
	}
	return all
}

func performanceVariables() []performanceVariable { return tools.variables }

type traffic struct{ messages, bytes uint64 }

// A tally counts the engine's events while any handle is started.
type tally struct {
	started  []*reading
	received traffic
	sent     map[*engine.Conn]*traffic // a connection has no name until its peer has been found
}

func (t *tally) wanted() engine.EventSet {
	if len(t.started) == 0 {
		return 0
	}
	return 1<<engine.RequestActivate | 1<<engine.TransferEnd | 1<<engine.MessageArrived | 1<<engine.UnexpectedInsert
}

func (t *tally) Observe(e *engine.Event) {
	switch {
	case e.Kind == engine.MessageArrived:
		t.received.messages++
	case e.Kind == engine.UnexpectedInsert:
		_, queued := e.Rank.Queues(nil)
		for _, r := range t.started {
			if r.class == MPI_T_PVAR_CLASS_HIGHWATERMARK {
				r.kept = max(r.kept, uint64(queued)+1)
			}
		}
	case e.Kind == engine.TransferEnd && !e.Send:
		t.received.bytes += uint64(e.Bytes)
	case e.Kind == engine.TransferEnd:
		t.on(e.Conn()).bytes += uint64(e.Bytes)
	case e.Send:
		t.on(e.Conn()).messages++
	}
}

func (t *tally) on(conn *engine.Conn) *traffic {
	if t.sent[conn] == nil {
		if t.sent == nil {
			t.sent = map[*engine.Conn]*traffic{}
		}
		t.sent[conn] = new(traffic)
	}
	return t.sent[conn]
}

func (t *tally) sentBy(path string) (total traffic) {
	for conn, sent := range t.sent {
		if conn == nil && path == withinProcess || conn != nil && strings.HasPrefix(conn.Network(), path) {
			total.messages += sent.messages
			total.bytes += sent.bytes
		}
	}
	return total
}

type toolSession struct{ readings map[toolWord]*reading }

// A reading is a handle of a performance variable.
type reading struct {
	performanceVariable
	comm    *communicator
	running bool
	kept    uint64 // the value when it last stopped, was written or rose to a peak
	base    uint64 // of a count: what the variable read then
}

func (r *reading) raw() uint64 {
	if !tools.live {
		return 0
	}
	return r.read(r.comm)
}

func (r *reading) value() uint64 {
	switch {
	case r.class == MPI_T_PVAR_CLASS_LEVEL:
		return r.raw()
	case !r.running:
		return r.kept
	case r.class == MPI_T_PVAR_CLASS_HIGHWATERMARK:
		return max(r.kept, r.raw())
	}
	return r.kept + r.raw() - r.base
}

func (r *reading) write(value uint64) { r.kept, r.base = value, r.raw() }

func (r *reading) reset() {
	if r.write(0); r.class == MPI_T_PVAR_CLASS_HIGHWATERMARK {
		r.kept = r.base
	}
}

func (r *reading) run(running bool) {
	if r.running == running || !r.tallied {
		return
	}
	r.write(r.value())
	t := &tools.tally
	if r.running = running; running {
		r.write(r.value())
		t.started = append(t.started, r)
	} else {
		t.started = slices.DeleteFunc(t.started, func(other *reading) bool { return other == r })
	}
	tools.listen()
}

func mpiTPvarGetNum(count address) error { return countItems(performanceVariables, count) }

func mpiTPvarGetIndex(name address, class int, index address) error {
	return findItem(performanceVariables, name, index, func(v performanceVariable, name string) bool {
		return v.name == name && int(v.class) == class
	})
}

func mpiTPvarGetInfo(i int, name, nameLength, verbosity, class, datatype, enum, meaning, meaningLength, bind, readOnly, continuous, atomic address) error {
	return withItem(performanceVariables, i, func(v *performanceVariable) error {
		setText(name, nameLength, v.name)
		setText(meaning, meaningLength, v.meaning)
		verbosity.set(int32(MPI_T_VERBOSITY_USER_BASIC))
		class.set(v.class)
		datatype.set(MPI_UNSIGNED_LONG_LONG)
		enum.set(MPI_T_ENUM_NULL)
		if bind.set(int32(MPI_T_BIND_NO_OBJECT)); v.perComm {
			bind.set(int32(MPI_T_BIND_MPI_COMM))
		}
		readOnly.set(flag(!v.tallied))
		continuous.set(flag(!v.tallied))
		atomic.set(flag(v.tallied))
		return nil
	})
}

var (
	errToolSession = fault.New(MPI_T_ERR_INVALID_SESSION, "the session is null or freed")
	errContinuous  = fault.New(MPI_T_ERR_PVAR_NO_STARTSTOP, "the variable runs all the time")
	errReadOnly    = fault.New(MPI_T_ERR_PVAR_NO_WRITE, "the variable is read-only")
)

func withSession(h toolWord, body func(*toolSession) error) error {
	return tools.do(func() error {
		if s, ok := tools.objects[h].(*toolSession); ok {
			return body(s)
		}
		return errToolSession
	})
}

func withReading(session, h toolWord, body func(*reading) error) error {
	return withSession(session, func(s *toolSession) error {
		if s.readings[h] == nil {
			return errToolHandle
		}
		return body(s.readings[h])
	})
}

// changeReadings changes one handle, or all of the session that are tallied.
func changeReadings(session, h toolWord, refusal error, change func(*reading)) error {
	if h == toolWord(MPI_T_PVAR_ALL_HANDLES) {
		return withSession(session, func(s *toolSession) error {
			for _, r := range s.readings {
				if r.tallied {
					change(r)
				}
			}
			return nil
		})
	}
	return withReading(session, h, func(r *reading) error {
		if !r.tallied {
			return refusal
		}
		change(r)
		return nil
	})
}

func mpiTPvarSessionCreate(variable address) error {
	return tools.do(func() error {
		_, err := tools.issue(&toolSession{map[toolWord]*reading{}}, variable)
		return err
	})
}

func mpiTPvarSessionFree(variable address) error {
	h := variable.load[toolWord]()
	return withSession(h, func(s *toolSession) error {
		for _, r := range s.readings {
			r.run(false)
		}
		delete(tools.objects, h)
		return answer(variable, MPI_T_PVAR_SESSION_NULL)
	})
}

func mpiTPvarHandleAlloc(session toolWord, i int, object, variable, count address) error {
	return withSession(session, func(s *toolSession) (err error) {
		if uint(i) >= uint(len(tools.variables)) {
			return errToolIndex
		}
		r, h := &reading{performanceVariable: tools.variables[i], running: !tools.variables[i].tallied}, newToolWord()
		if r.perComm {
			r.comm, err = boundComm(object)
		}
		if err == nil {
			err = answer(variable, h)
		}
		if err == nil {
			r.reset()
			s.readings[h] = r
			count.set(int32(1))
		}
		return err
	})
}

func mpiTPvarHandleFree(session toolWord, variable address) error {
	h := variable.load[toolWord]()
	return withReading(session, h, func(r *reading) error {
		r.run(false)
		delete(tools.objects[session].(*toolSession).readings, h)
		return answer(variable, MPI_T_PVAR_HANDLE_NULL)
	})
}

func mpiTPvarStart(session, h toolWord) error {
	return changeReadings(session, h, errContinuous, func(r *reading) { r.run(true) })
}

func mpiTPvarStop(session, h toolWord) error {
	return changeReadings(session, h, errContinuous, func(r *reading) { r.run(false) })
}

func mpiTPvarReset(session, h toolWord) error {
	return changeReadings(session, h, errReadOnly, (*reading).reset)
}

func mpiTPvarRead(session, h toolWord, buffer address) error {
	return withReading(session, h, func(r *reading) error { return answer(buffer, r.value()) })
}

func changeWithBuffer(session, h toolWord, buffer address, change func(*reading, *uint64)) error {
	return withReading(session, h, func(r *reading) error {
		switch {
		case !r.tallied:
			return errReadOnly
		case buffer.pointer() == nil:
			return errToolNull
		}
		change(r, buffer.as[uint64]())
		return nil
	})
}

func mpiTPvarWrite(session, h toolWord, buffer address) error {
	return changeWithBuffer(session, h, buffer, func(r *reading, value *uint64) { r.write(*value) })
}

func mpiTPvarReadreset(session, h toolWord, buffer address) error {
	return changeWithBuffer(session, h, buffer, func(r *reading, value *uint64) {
		*value = r.value()
		r.reset()
	})
}
