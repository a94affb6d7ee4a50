package bind

import "github.com/navette-mpi/navette/internal/object/comm"

type communicator struct {
	owner
	*comm.Comm
	buffer  bufferPlace
	session *session // that it comes from, if any
}

var communicators = table[communicator]{kind: commKind}

func (c *communicator) open(h handle, inner *comm.Comm, handler *errorHandler) {
	c.Comm, c.handle = inner, h
	c.onError.Store(handler.retain())
	host.PublishComm(uintptr(h), inner.Rank(), inner.Size())
}

// close ends the handle. Requests that are under way may still report to c's handler.
func (c *communicator) close() {
	host.WithdrawComm(uintptr(c.handle))
	communicators.remove(c.handle)
	c.onError.Load().release()
}

// adopt returns a handle for a constructor's result, with handler as its error handler.
func (handler *errorHandler) adopt(s *session, inner *comm.Comm, err error) (handle, error) {
	if err != nil || inner == nil {
		return 0, err
	}
	h, c := communicators.reserve()
	c.session = s
	c.open(h, inner, handler)
	return h, nil
}

// child is adopt for a communicator made from c, whose error handler it inherits.
func (c *communicator) child(inner *comm.Comm, err error) (handle, error) {
	return c.onError.Load().adopt(c.session, inner, err)
}

// duplicate is child for a communicator that inherits the attributes too.
func (c *communicator) duplicate(inner *comm.Comm, err error) (handle, error) {
	h, err := c.child(inner, err)
	if err != nil {
		return 0, err
	}
	made := communicators.find(h)
	if err := made.inherit(&c.attributed); err != nil {
		_ = made.Free() // the callback's error is the one to report
		made.close()
		return 0, err
	}
	return h, nil
}

func mpiCommFree(variable *handle) error {
	c, err := communicators.owned(*variable)
	if err != nil {
		return err
	}
	if err := c.clearAttributes(); err != nil {
		return err
	}
	if err := c.Free(); err != nil {
		return err
	}
	c.close()
	*variable = MPI_COMM_NULL
	return nil
}

func mpiCommRank(c *communicator) int              { return c.Rank() }
func mpiCommSize(c *communicator) int              { return c.Size() }
func mpiCommTestInter(c *communicator) bool        { return c.IsInter() }
func mpiCommGroup(c *communicator) (handle, error) { return c.groupHandle(c.Group(), nil) }

func mpiCommRemoteGroup(c *communicator) (handle, error) { return c.groupHandle(c.RemoteGroup()) }

func mpiCommRemoteSize(c *communicator) (int, error) {
	remote, err := c.RemoteGroup()
	if err != nil {
		return 0, err
	}
	return remote.Size(), nil
}

func mpiCommCompare(a, b *communicator) (int, error) {
	relation, err := a.Compare(b.Comm)
	return int(relation), err
}

func mpiCommSetName(c *communicator, name string) error { return c.SetName(objectName(name)) }

func mpiCommGetName(h handle, room text) (int, error) {
	if h == MPI_COMM_NULL {
		return room.set("MPI_COMM_NULL", MPI_MAX_OBJECT_NAME), nil
	}
	c, err := communicators.get(h)
	if err != nil {
		return 0, err
	}
	return room.set(c.Name(), MPI_MAX_OBJECT_NAME), nil
}

func mpiCommSetInfo(c *communicator, in hints) error { return c.SetInfo(in) }
func mpiCommGetInfo(c *communicator) handle          { return newInfo(c.Info().Clone()) }

func mpiCommDup(c *communicator) (handle, error) { return c.duplicate(c.Dup()) }

func mpiCommDupWithInfo(c *communicator, in hints) (handle, error) {
	return c.duplicate(c.DupWithInfo(in))
}

// Duplicating needs no message, so the request is complete from the start.
func mpiCommIdup(c *communicator) (made, request handle, err error) {
	return c.alreadyComplete(mpiCommDup(c))
}

func mpiCommIdupWithInfo(c *communicator, in hints) (made, request handle, err error) {
	return c.alreadyComplete(mpiCommDupWithInfo(c, in))
}

func (c *communicator) alreadyComplete(made handle, err error) (_, request handle, _ error) {
	if err == nil {
		request, _ = c.newRequest()
	}
	return made, request, err
}

func mpiCommSplit(c *communicator, color, key int) (handle, error) {
	return c.child(c.Split(color, key))
}

func mpiCommSplitType(c *communicator, kind, key int, in hints) (handle, error) {
	return c.child(c.SplitType(comm.SplitKind(kind), key, in))
}

func mpiCommCreate(c *communicator, g *groupObject) (handle, error) {
	return c.child(c.Create(g.forComm()))
}

func mpiCommCreateGroup(c *communicator, g *groupObject, tag int) (handle, error) {
	return c.child(c.CreateGroup(g.forComm(), tag))
}

func mpiCommCreateFromGroup(g *groupObject, tag string, in hints, handler *errorHandler) (handle, error) {
	if err := running(); err != nil {
		return 0, err
	}
	made, err := alone.CreateFromGroup(g.forComm(), tag, in)
	return handler.adopt(g.session, made, err)
}

func mpiIntercommCreate(c *communicator, leader int, peer handle, remoteLeader, tag int) (handle, error) {
	var bridge *comm.Comm
	if c.Rank() == leader {
		p, err := communicators.get(peer)
		if err != nil {
			return 0, err
		}
		bridge = p.Comm
	}
	return c.child(c.CreateIntercomm(leader, bridge, remoteLeader, tag))
}

func mpiIntercommCreateFromGroups(local *groupObject, leader int, remote *groupObject, remoteLeader int,
	tag string, in hints, handler *errorHandler) (handle, error) {
	if err := running(); err != nil {
		return 0, err
	}
	made, err := alone.CreateIntercommFromGroups(local.Group, leader, remote.Group, remoteLeader, tag, in)
	return handler.adopt(local.session, made, err)
}

func mpiIntercommMerge(c *communicator, high bool) (handle, error) { return c.child(c.Merge(high)) }
