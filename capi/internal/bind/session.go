package bind

import (
	"strconv"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/comm"
)

type Session struct {
	owner
	buffer      bufferSlot
	threadLevel int
	kinds       string // of memory
}

var Sessions = handle.Table[Session]{Kind: handle.Session}

func threadLevelIn(in Hints) (int, error) {
	wanted, given := in.Get("thread_level")
	if !given {
		return abi.MPI_THREAD_MULTIPLE, nil
	}
	for level, name := range self.ThreadLevelNames {
		if name == wanted {
			return level, nil
		}
	}
	return 0, fault.New(fault.Arg, "%q is not a thread level; use MPI_THREAD_MULTIPLE or its like", wanted)
}

func SessionInit(in Hints, handler *Errhandler) (abi.Handle, error) {
	level, err := threadLevelIn(in)
	if err != nil {
		return 0, err
	}
	if err := handler.suits(handle.Session); err != nil {
		return 0, err
	}
	if err := self.BeginSession(level); err != nil {
		return 0, err
	}
	h, s := Sessions.Reserve()
	asked, given := in.Get(memoryKindsKey)
	if !given {
		asked = launchKey(memoryKindsKey)
	}
	s.threadLevel, s.kinds, s.Handle = level, memoryKinds(asked), h
	s.onError.Store(handler.retain())
	return h, nil
}

func SessionFinalize(variable *abi.Handle) error {
	s, err := Sessions.Get(*variable)
	if err != nil {
		return err
	}
	if _, err := s.buffer.detach(new(cmem.Address)); err != nil {
		return err
	}
	s.onError.Load().release()
	self.EndSession()
	return Sessions.Free(variable)
}

func SessionGetInfo(s *Session) (abi.Handle, error) {
	return InfoOf(map[string]string{"thread_level": self.ThreadLevelNames[s.threadLevel], memoryKindsKey: s.kinds})
}

func SessionGetNumPsets(_ *Session, _ Hints) int { return len(comm.ProcessSets) }

func SessionGetNthPset(_ *Session, _ Hints, n int, length *int32, at cmem.Address) error {
	if n < 0 || n >= len(comm.ProcessSets) {
		return fault.New(fault.Arg, "there is no process set %d: they are 0 to %d", n, len(comm.ProcessSets)-1)
	}
	return at.OfferString(comm.ProcessSets[n], length, "pset_name")
}

func SessionGetPsetInfo(_ *Session, name string) (abi.Handle, error) {
	members, err := comm.ProcessSet(self.Rank, name)
	if err != nil {
		return 0, err
	}
	return InfoOf(map[string]string{"mpi_size": strconv.Itoa(members.Size())})
}

func GroupFromSessionPset(s *Session, name string) (abi.Handle, error) {
	return s.group(comm.ProcessSet(self.Rank, name))
}

func SessionCreateErrhandler(function cmem.Address) (abi.Handle, error) {
	return createErrorHandler(handle.Session, function)
}

func SessionSetErrhandler(s *Session, handler *Errhandler) error {
	return s.setErrorHandler(handle.Session, handler)
}

func SessionGetErrhandler(s *Session) abi.Handle { return s.getErrorHandler() }

func SessionAttachBuffer(s *Session, at cmem.Address, size int) error {
	return s.buffer.attach(at, size)
}

func SessionDetachBuffer(s *Session, variable *cmem.Address) (int, error) {
	return s.buffer.detach(variable)
}

func SessionFlushBuffer(s *Session) error                { return s.buffer.flush() }
func SessionIflushBuffer(s *Session) (abi.Handle, error) { return s.buffer.startFlush(&s.owner) }
