package bind

import (
	"strconv"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/comm"
)

type session struct {
	// owner has the session's handle, error handler and buffer.
	owner       communicator
	threadLevel int
}

var (
	sessions    = table[session]{kind: sessionKind}
	leaveAtExit = sync.OnceFunc(func() { host.CallAtExit() })
)

// ownerOfSession returns nil unless h names a session.
func ownerOfSession(h handle) *communicator {
	if s := sessions.find(h); s != nil {
		return &s.owner
	}
	return nil
}

func threadLevelIn(in hints) (int, error) {
	wanted, given := in.Get("thread_level")
	if !given {
		return MPI_THREAD_MULTIPLE, nil
	}
	for level, name := range threadLevelNames {
		if name == wanted {
			return level, nil
		}
	}
	return 0, fault.New(fault.Arg, "%q is not a thread level; use MPI_THREAD_MULTIPLE or its like", wanted)
}

func mpiSessionInit(in hints, handler *errorHandler) (handle, error) {
	level, err := threadLevelIn(in)
	if err != nil {
		return 0, err
	}
	if err := handler.suits(sessionKind); err != nil {
		return 0, err
	}
	membership.Lock()
	defer membership.Unlock()
	if err := joinJob(level); err != nil {
		return 0, err
	}
	leaveAtExit()
	membership.sessions.Add(1)
	h, s := sessions.reserve()
	s.threadLevel, s.owner.Comm, s.owner.handle = level, alone, h
	s.owner.onError.Store(handler.retain())
	return h, nil
}

func mpiSessionFinalize(variable *handle) error {
	s, err := sessions.get(*variable)
	if err != nil {
		return err
	}
	if _, err := s.owner.buffer.detach(new(address)); err != nil {
		return err
	}
	s.owner.onError.Load().release()
	membership.sessions.Add(-1)
	return sessions.free(variable)
}

func mpiSessionGetInfo(s *session) (handle, error) {
	return infoOf(map[string]string{"thread_level": threadLevelNames[s.threadLevel], memoryKindsKey: memoryKinds})
}

func mpiSessionGetNumPsets(_ *session, _ hints) int { return len(comm.ProcessSets) }

func mpiSessionGetNthPset(_ *session, _ hints, n int, length *int32, at address) error {
	if n < 0 || n >= len(comm.ProcessSets) {
		return fault.New(fault.Arg, "there is no process set %d: they are 0 to %d", n, len(comm.ProcessSets)-1)
	}
	return at.offer(comm.ProcessSets[n], length, "pset_name")
}

func mpiSessionGetPsetInfo(_ *session, name string) (handle, error) {
	members, err := comm.ProcessSet(ownRank, name)
	if err != nil {
		return 0, err
	}
	return infoOf(map[string]string{"mpi_size": strconv.Itoa(members.Size())})
}

func mpiGroupFromSessionPset(s *session, name string) (handle, error) {
	return s.group(comm.ProcessSet(ownRank, name))
}

func mpiSessionCreateErrhandler(function address) (handle, error) {
	return createErrorHandler(sessionKind, function)
}

func mpiSessionSetErrhandler(s *session, handler *errorHandler) error {
	return s.owner.setErrorHandler(sessionKind, handler)
}

func mpiSessionGetErrhandler(s *session) handle { return mpiCommGetErrhandler(&s.owner) }

func mpiSessionCallErrhandler(s *session, code int) error {
	return mpiCommCallErrhandler(&s.owner, code)
}

func mpiSessionAttachBuffer(s *session, at address, size int) error {
	return s.owner.buffer.attach(at, size)
}

func mpiSessionDetachBuffer(s *session, variable *address) (int, error) {
	return s.owner.buffer.detach(variable)
}

func mpiSessionFlushBuffer(s *session) error            { return s.owner.buffer.flush() }
func mpiSessionIflushBuffer(s *session) (handle, error) { return s.owner.buffer.startFlush(&s.owner) }
