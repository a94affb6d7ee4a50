package bind

import (
	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

type Comm struct {
	owner      `c:"shared"`
	*comm.Comm `c:"shared"`
	buffer     bufferSlot
	session    *Session // that it comes from, if any
}

var Comms = handle.Table[Comm]{Kind: handle.Comm}

func (c *Comm) open(h abi.Handle, inner *comm.Comm, handler *Errhandler) {
	c.Comm, c.Handle, c.vci = inner, h, vcis[inner.Engine().Process()]
	c.onError.Store(handler.retain())
	program.C.PublishComm(uintptr(h), inner.Rank(), inner.Size())
}

// close ends the handle. Requests that are under way may still report to c's handler.
func (c *Comm) close() {
	program.C.WithdrawComm(uintptr(c.Handle))
	Comms.Remove(c.Handle)
	c.onError.Load().release()
}

// newComm returns a handle for a constructor's result, with handler as its error handler.
func (handler *Errhandler) newComm(s *Session, inner *comm.Comm, err error) (abi.Handle, error) {
	if err != nil || inner == nil {
		return 0, err
	}
	h, c := Comms.Reserve()
	c.session = s
	c.open(h, inner, handler)
	return h, nil
}

// child is newComm for a communicator made from c, whose error handler it inherits.
func (c *Comm) child(inner *comm.Comm, err error) (abi.Handle, error) {
	return c.onError.Load().newComm(c.session, inner, err)
}

// duplicate is child for a communicator that inherits the attributes too.
func (c *Comm) duplicate(inner *comm.Comm, err error) (abi.Handle, error) {
	h, err := c.child(inner, err)
	if err != nil {
		return 0, err
	}
	made := Comms.Find(h)
	if err := made.inherit(&c.attributed); err != nil {
		_ = made.Free() // the callback's error is the one to report
		made.close()
		return 0, err
	}
	return h, nil
}

func CommFree(variable *abi.Handle) error {
	c, err := Comms.Owned(*variable)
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
	*variable = abi.MPI_COMM_NULL
	return nil
}

func CommRank(c *Comm) int                  { return c.Rank() }
func CommSize(c *Comm) int                  { return c.Size() }
func CommTestInter(c *Comm) bool            { return c.IsInter() }
func CommGroup(c *Comm) (abi.Handle, error) { return c.groupHandle(c.Group(), nil) }

func CommRemoteGroup(c *Comm) (abi.Handle, error) { return c.groupHandle(c.RemoteGroup()) }

func CommRemoteSize(c *Comm) (int, error) {
	remote, err := c.RemoteGroup()
	if err != nil {
		return 0, err
	}
	return remote.Size(), nil
}

func CommCompare(a, b *Comm) (int, error) {
	relation, err := a.Compare(b.Comm)
	return int(relation), err
}

func CommSetName(c *Comm, name string) error { return c.SetName(objectName(name)) }

func CommGetName(h abi.Handle, room cmem.Text) (int, error) {
	if h == abi.MPI_COMM_NULL {
		return room.Set("MPI_COMM_NULL", abi.MPI_MAX_OBJECT_NAME), nil
	}
	c, err := Comms.Get(h)
	if err != nil {
		return 0, err
	}
	return room.Set(c.Name(), abi.MPI_MAX_OBJECT_NAME), nil
}

func CommSetInfo(c *Comm, in Hints) error { return c.SetInfo(in) }
func CommGetInfo(c *Comm) abi.Handle      { return newInfo(c.session.withMemoryKinds(c.Info())) }

func CommDup(c *Comm) (abi.Handle, error) { return c.duplicate(c.Dup()) }

func CommDupWithInfo(c *Comm, in Hints) (abi.Handle, error) {
	return c.duplicate(c.DupWithInfo(in))
}

// Duplicating needs no message, so the request is complete from the start.
func CommIdup(c *Comm) (made, request abi.Handle, err error) {
	return c.alreadyComplete(CommDup(c))
}

func CommIdupWithInfo(c *Comm, in Hints) (made, request abi.Handle, err error) {
	return c.alreadyComplete(CommDupWithInfo(c, in))
}

func (c *Comm) alreadyComplete(made abi.Handle, err error) (_, request abi.Handle, _ error) {
	if err == nil {
		request, _ = c.newRequest()
		request, err = issued(request, nil)
	}
	return made, request, err
}

func CommSplit(c *Comm, color, key int) (abi.Handle, error) {
	return c.child(c.Split(color, key))
}

func CommSplitType(c *Comm, kind, key int, in Hints) (abi.Handle, error) {
	return c.child(c.SplitType(comm.SplitKind(kind), key, in))
}

func CommCreate(c *Comm, g *Group) (abi.Handle, error) {
	return c.child(c.Create(g.forComm()))
}

func CommCreateGroup(c *Comm, g *Group, tag int) (abi.Handle, error) {
	return c.child(c.CreateGroup(g.forComm(), tag))
}

func CommCreateFromGroup(_ *engine.Rank, g *Group, tag string, in Hints, handler *Errhandler) (abi.Handle, error) {
	made, err := self.Comm.CreateFromGroup(g.forComm(), tag, in)
	return handler.newComm(g.session, made, err)
}

func IntercommCreate(c *Comm, leader int, peer abi.Handle, remoteLeader, tag int) (abi.Handle, error) {
	var bridge *comm.Comm
	if c.Rank() == leader {
		p, err := Comms.Get(peer)
		if err != nil {
			return 0, err
		}
		bridge = p.Comm
	}
	return c.child(c.CreateIntercomm(leader, bridge, remoteLeader, tag))
}

func IntercommCreateFromGroups(_ *engine.Rank, local *Group, leader int, remote *Group, remoteLeader int,
	tag string, in Hints, handler *Errhandler) (abi.Handle, error) {
	made, err := self.Comm.CreateIntercommFromGroups(local.Group, leader, remote.Group, remoteLeader, tag, in)
	return handler.newComm(local.session, made, err)
}

func IntercommMerge(c *Comm, high bool) (abi.Handle, error) { return c.child(c.Merge(high)) }
