package mpit

import (
	"slices"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/bind"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/gpu"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/capi/internal/self"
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

	// fromEvents says that it is made from the engine's events, and so must be started.
	// The others cost nothing, run all the time, and are read-only.
	fromEvents bool

	// read is called only once MPI has been initialized.
	read func(c *bind.Comm) uint64
}

// withinProcess is the path of a message to oneself.
const withinProcess = "self"

// paths are the first words of the names that transports give their links.
var paths = []string{withinProcess, "shm", "tcp", "ofi", "relay"}

func ownVariables() []performanceVariable {
	queues := func(c *bind.Comm) (posted, unexpected int) {
		if c == nil {
			return self.Rank.Queues(nil)
		}
		return self.Rank.Queues(func(context engine.Context) bool { return context == c.Context() })
	}
	posted := func(c *bind.Comm) uint64 { n, _ := queues(c); return uint64(n) }
	unexpected := func(c *bind.Comm) uint64 { _, n := queues(c); return uint64(n) }
	const level, peak, counter, sum = abi.MPI_T_PVAR_CLASS_LEVEL, abi.MPI_T_PVAR_CLASS_HIGHWATERMARK, abi.MPI_T_PVAR_CLASS_COUNTER, abi.MPI_T_PVAR_CLASS_AGGREGATE
	all := []performanceVariable{
		{"posted_queue_length", "Receives that wait for a message.", queuesCategory, level, false, false, posted},
		{"unexpected_queue_length", "Messages that wait for a receive.", queuesCategory, level, false, false, unexpected},
		{"comm_posted_queue_length", "Receives of one communicator that wait for a message.", queuesCategory, level, true, false, posted},
		{"comm_unexpected_queue_length", "Messages of one communicator that wait for a receive.", queuesCategory, level, true, false, unexpected},
		{"unexpected_queue_peak", "The most messages that have waited for a receive.", queuesCategory, peak, false, true, unexpected},
		{"messages_received", "Messages that have arrived.", trafficCategory, counter, false, true,
			func(*bind.Comm) uint64 { return tools.counters.received.messages }},
		{"bytes_received", "Bytes that receives have taken.", trafficCategory, sum, false, true,
			func(*bind.Comm) uint64 { return tools.counters.received.bytes }},
		{"fast_path_calls", "Calls that were completed without entering Go.", trafficCategory, counter, false, false,
			func(*bind.Comm) uint64 { return program.C.FastCalls() }},
		{"device_copies", "Copies that the GPU's driver has been asked for.", trafficCategory, counter, false, false,
			func(*bind.Comm) uint64 { return gpu.Copies.Load() }},
		{"device_bytes_staged", "Bytes copied between a GPU and the host.", trafficCategory, sum, false, false,
			func(*bind.Comm) uint64 { return gpu.BytesStaged.Load() }},
		{"device_bytes_direct", "Bytes copied from GPU memory to GPU memory.", trafficCategory, sum, false, false,
			func(*bind.Comm) uint64 { return gpu.BytesDirect.Load() }},
	}
	for _, path := range paths {
		all = append(all,
			performanceVariable{"messages_sent_" + path, "Messages sent by this path.", trafficCategory, counter, false, true,
				func(*bind.Comm) uint64 { return tools.counters.sentBy(path).messages }},
			performanceVariable{"bytes_sent_" + path, "Bytes sent by this path.", trafficCategory, sum, false, true,
				func(*bind.Comm) uint64 { return tools.counters.sentBy(path).bytes }})
	}
	for _, path := range paths[1:] {
		all = append(all, performanceVariable{"links_" + path, "Links to other processes by this path.", transportsCategory, level, false, false,
			func(*bind.Comm) (links uint64) {
				for conn := range self.Process.Conns() {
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
	for i, counter := range self.Process.Counters() {
		all = append(all, performanceVariable{counter.Name, counter.Meaning, transportsCategory, abi.MPI_T_PVAR_CLASS_COUNTER, false, false,
			func(*bind.Comm) uint64 {
				if now := self.Process.Counters(); i < len(now) {
					counter = now[i]
				}
				return counter.Value
			}})
	}
	return all
}

func performanceVariables() []performanceVariable { return tools.variables }

type traffic struct{ messages, bytes uint64 }

// A counters counts the engine's events while any handle is started.
type counters struct {
	started  []*pvarHandle
	received traffic
	sent     map[*engine.Conn]*traffic // a connection has no name until its peer has been found
}

func (t *counters) wanted() engine.EventSet {
	if len(t.started) == 0 {
		return 0
	}
	return 1<<engine.RequestActivate | 1<<engine.TransferEnd | 1<<engine.MessageArrived | 1<<engine.UnexpectedInsert
}

func (t *counters) Observe(e *engine.Event) {
	switch {
	case e.Kind == engine.MessageArrived:
		t.received.messages++
	case e.Kind == engine.UnexpectedInsert:
		_, queued := e.Rank.Queues(nil)
		for _, r := range t.started {
			if r.class == abi.MPI_T_PVAR_CLASS_HIGHWATERMARK {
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

func (t *counters) on(conn *engine.Conn) *traffic {
	if t.sent[conn] == nil {
		if t.sent == nil {
			t.sent = map[*engine.Conn]*traffic{}
		}
		t.sent[conn] = new(traffic)
	}
	return t.sent[conn]
}

func (t *counters) sentBy(path string) (total traffic) {
	for conn, sent := range t.sent {
		if conn == nil && path == withinProcess || conn != nil && strings.HasPrefix(conn.Network(), path) {
			total.messages += sent.messages
			total.bytes += sent.bytes
		}
	}
	return total
}

type pvarSession struct{ handles map[Word]*pvarHandle }

// A pvarHandle is a handle of a performance variable.
type pvarHandle struct {
	performanceVariable
	comm    *bind.Comm
	running bool
	kept    uint64 // the value when it last stopped, was written or rose to a peak
	base    uint64 // of a count: what the variable read then
}

func (r *pvarHandle) raw() uint64 {
	if !tools.live {
		return 0
	}
	return r.read(r.comm)
}

func (r *pvarHandle) value() uint64 {
	switch {
	case r.class == abi.MPI_T_PVAR_CLASS_LEVEL:
		return r.raw()
	case !r.running:
		return r.kept
	case r.class == abi.MPI_T_PVAR_CLASS_HIGHWATERMARK:
		return max(r.kept, r.raw())
	}
	return r.kept + r.raw() - r.base
}

func (r *pvarHandle) write(value uint64) { r.kept, r.base = value, r.raw() }

func (r *pvarHandle) reset() {
	if r.write(0); r.class == abi.MPI_T_PVAR_CLASS_HIGHWATERMARK {
		r.kept = r.base
	}
}

func (r *pvarHandle) run(running bool) {
	if r.running == running || !r.fromEvents {
		return
	}
	r.write(r.value())
	t := &tools.counters
	if r.running = running; running {
		r.write(r.value())
		t.started = append(t.started, r)
	} else {
		t.started = slices.DeleteFunc(t.started, func(other *pvarHandle) bool { return other == r })
	}
	tools.listen()
}

func PvarGetNum(count cmem.Address) error { return countItems(performanceVariables, count) }

func PvarGetIndex(name cmem.Address, class int, index cmem.Address) error {
	return findItem(performanceVariables, name, index, func(v performanceVariable, name string) bool {
		return v.name == name && int(v.class) == class
	})
}

func PvarGetInfo(i int, name, nameLength, verbosity, class, element, enum, meaning, meaningLength, binding, readOnly, continuous, isAtomic cmem.Address) error {
	return withItem(performanceVariables, i, func(v *performanceVariable) error {
		setText(name, nameLength, v.name)
		setText(meaning, meaningLength, v.meaning)
		verbosity.Set(int32(abi.MPI_T_VERBOSITY_USER_BASIC))
		class.Set(v.class)
		element.Set(abi.MPI_UNSIGNED_LONG_LONG)
		enum.Set(abi.MPI_T_ENUM_NULL)
		if binding.Set(int32(abi.MPI_T_BIND_NO_OBJECT)); v.perComm {
			binding.Set(int32(abi.MPI_T_BIND_MPI_COMM))
		}
		readOnly.Set(cmem.Flag(!v.fromEvents))
		continuous.Set(cmem.Flag(!v.fromEvents))
		isAtomic.Set(cmem.Flag(v.fromEvents))
		return nil
	})
}

var (
	errSession    = fault.New(abi.MPI_T_ERR_INVALID_SESSION, "the session is null or freed")
	errContinuous = fault.New(abi.MPI_T_ERR_PVAR_NO_STARTSTOP, "the variable runs all the time")
	errReadOnly   = fault.New(abi.MPI_T_ERR_PVAR_NO_WRITE, "the variable is read-only")
)

func withSession(h Word, body func(*pvarSession) error) error {
	return tools.do(func() error {
		if s, ok := tools.objects[h].(*pvarSession); ok {
			return body(s)
		}
		return errSession
	})
}

func withHandle(session, h Word, body func(*pvarHandle) error) error {
	return withSession(session, func(s *pvarSession) error {
		if s.handles[h] == nil {
			return errHandle
		}
		return body(s.handles[h])
	})
}

// changeHandles changes one handle, or all of the session that count events.
func changeHandles(session, h Word, refusal error, change func(*pvarHandle)) error {
	if h == Word(abi.MPI_T_PVAR_ALL_HANDLES) {
		return withSession(session, func(s *pvarSession) error {
			for _, r := range s.handles {
				if r.fromEvents {
					change(r)
				}
			}
			return nil
		})
	}
	return withHandle(session, h, func(r *pvarHandle) error {
		if !r.fromEvents {
			return refusal
		}
		change(r)
		return nil
	})
}

func PvarSessionCreate(variable cmem.Address) error {
	return tools.do(func() error {
		_, err := tools.issue(&pvarSession{map[Word]*pvarHandle{}}, variable)
		return err
	})
}

func PvarSessionFree(variable cmem.Address) error {
	h := variable.Load[Word]()
	return withSession(h, func(s *pvarSession) error {
		for _, r := range s.handles {
			r.run(false)
		}
		delete(tools.objects, h)
		return answer(variable, abi.MPI_T_PVAR_SESSION_NULL)
	})
}

func PvarHandleAlloc(session Word, i int, object, variable, count cmem.Address) error {
	_ = withItem(performanceVariables, i, func(v *performanceVariable) error { // an error comes again below
		if v.fromEvents || v.category != trafficCategory {
			tools.looksIntoEngine.Store(true)
		}
		return nil
	})
	return withSession(session, func(s *pvarSession) (err error) {
		if uint(i) >= uint(len(tools.variables)) {
			return errIndex
		}
		r, h := &pvarHandle{performanceVariable: tools.variables[i], running: !tools.variables[i].fromEvents}, newWord()
		if r.perComm {
			r.comm, err = boundComm(object)
		}
		if err == nil {
			err = answer(variable, h)
		}
		if err == nil {
			r.reset()
			s.handles[h] = r
			count.Set(int32(1))
		}
		return err
	})
}

func PvarHandleFree(session Word, variable cmem.Address) error {
	h := variable.Load[Word]()
	return withHandle(session, h, func(r *pvarHandle) error {
		r.run(false)
		delete(tools.objects[session].(*pvarSession).handles, h)
		return answer(variable, abi.MPI_T_PVAR_HANDLE_NULL)
	})
}

func PvarStart(session, h Word) error {
	return changeHandles(session, h, errContinuous, func(r *pvarHandle) { r.run(true) })
}

func PvarStop(session, h Word) error {
	return changeHandles(session, h, errContinuous, func(r *pvarHandle) { r.run(false) })
}

func PvarReset(session, h Word) error {
	return changeHandles(session, h, errReadOnly, (*pvarHandle).reset)
}

func PvarRead(session, h Word, buffer cmem.Address) error {
	return withHandle(session, h, func(r *pvarHandle) error { return answer(buffer, r.value()) })
}

func changeWithBuffer(session, h Word, buffer cmem.Address, change func(*pvarHandle, *uint64)) error {
	return withHandle(session, h, func(r *pvarHandle) error {
		switch {
		case !r.fromEvents:
			return errReadOnly
		case buffer.Pointer() == nil:
			return errNull
		}
		change(r, buffer.As[uint64]())
		return nil
	})
}

func PvarWrite(session, h Word, buffer cmem.Address) error {
	return changeWithBuffer(session, h, buffer, func(r *pvarHandle, value *uint64) { r.write(*value) })
}

func PvarReadreset(session, h Word, buffer cmem.Address) error {
	return changeWithBuffer(session, h, buffer, func(r *pvarHandle, value *uint64) {
		*value = r.value()
		r.reset()
	})
}
