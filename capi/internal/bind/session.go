package bind

import (
	"strconv"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/comm"
)

type session struct {
	owner
	buffer      bufferPlace
	threadLevel int
}

var sessions = table[session]{kind: sessionKind}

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
	if err := beginSession(level); err != nil {
		return 0, err
	}
	h, s := sessions.reserve()
	s.threadLevel, s.handle = level, h
	s.onError.Store(handler.retain())
	return h, nil
}

func mpiSessionFinalize(variable *handle) error {
	s, err := sessions.get(*variable)
	if err != nil {
		return err
	}
	if _, err := s.buffer.detach(new(address)); err != nil {
		return err
	}
	s.onError.Load().release()
	endSession()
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
	return s.setErrorHandler(sessionKind, handler)
}

func mpiSessionGetErrhandler(s *session) handle { return s.getErrorHandler() }

func mpiSessionAttachBuffer(s *session, at address, size int) error {
	return s.buffer.attach(at, size)
}

func mpiSessionDetachBuffer(s *session, variable *address) (int, error) {
	return s.buffer.detach(variable)
}

func mpiSessionFlushBuffer(s *session) error            { return s.buffer.flush() }
func mpiSessionIflushBuffer(s *session) (handle, error) { return s.buffer.startFlush(&s.owner) }
