package mpi

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// made finishes a constructor.
func (c *Comm) made(call string, made *comm.Comm, err error) (*Comm, error) {
	if err != nil {
		return nil, c.failed(call, err)
	}
	made.SetMaker(call)
	return c.child(made), nil
}

// Dup returns a communicator with the same ranks and topology, whose messages
// and collectives never mix with those of c. It inherits the attributes whose
// keys have a Copy function, but not the name. Its hints are those given, not c's.
//
// Like every constructor that all ranks call, it must have the same place on each
// among the constructors of c. It sends nothing and does not wait.
func (c *Comm) Dup(hints ...Info) (*Comm, error) { return c.dup("Dup", hints) }

// Idup is Dup as a request, which is complete at once.
func (c *Comm) Idup(hints ...Info) Future[*Comm] {
	twin, err := c.dup("Idup", hints)
	return Future[*Comm]{Request: c.settled(err), value: func() (*Comm, error) { return twin, nil }}
}

func (c *Comm) dup(call string, hints []Info) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor(call).Leave()
	}
	checked, refusal := joinHints(hints)
	twin, err := c.comm.DupWithInfo(checked) // also after a refusal, to stay in step with the other ranks
	if err == nil && refusal != nil {
		_ = twin.Free() // the refusal is the news
		err = refusal
	}
	return c.made(call, twin, err)
}

// Split returns the communicator of the ranks that give the same color, which
// is 0 or more. They are in order of key, and then of their rank in c. A rank
// that gives Undefined gets nil.
//
// On an intercommunicator it pairs the local and remote ranks of each color, and
// gives nil for a color that one side lacks.
func (c *Comm) Split(color, key int) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("Split").Leave()
	}
	part, err := c.comm.Split(color, key)
	return c.made("Split", part, err)
}

// A Resource is something that ranks may share.
type Resource string

// The resources, from the smallest.
const (
	SameProcess Resource = comm.ResourceProcess
	SameHost    Resource = comm.ResourceHost // the standard's MPI_COMM_TYPE_SHARED
	SameSite    Resource = comm.ResourceSite
)

// SplitType returns the communicator of the ranks that share a resource with
// the caller, in order of key. A rank that gives "" gets nil.
func (c *Comm) SplitType(shared Resource, key int) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("SplitType").Leave()
	}
	part, err := c.comm.SplitResource(string(shared), key)
	if err == nil && part == nil && shared != "" && !c.IsInter() {
		err = fault.New(fault.Arg, "%q is not a resource: use SameProcess, SameHost or SameSite", shared)
	}
	return c.made("SplitType", part, err)
}

// Create returns the communicator of a subgroup of c, or nil to a rank outside
// it. All ranks of c call it. They may give different groups, so long as the
// members of each all give that one.
//
// On an intercommunicator each side gives a subgroup of its own.
func (c *Comm) Create(members Group) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("Create").Leave()
	}
	part, err := c.comm.Create(members.members())
	return c.made("Create", part, err)
}

// CreateGroup is Create, but only the members need call it. Calls that run at
// the same time on one rank need different tags.
func (c *Comm) CreateGroup(members Group, tag int) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("CreateGroup").Leave()
	}
	part, err := c.comm.CreateGroup(members.members(), tag)
	return c.made("CreateGroup", part, err)
}

// Self returns a new communicator of the caller alone, like the standard's
// MPI_COMM_SELF. No other rank need call it.
func (c *Comm) Self() (*Comm, error) {
	alone, err := c.comm.Alone()
	return c.made("Self", alone, err)
}

// Free deletes the attributes of c, and makes later calls on it fail. Operations
// in flight go on. It does not wait for other ranks, and on nil it does nothing.
// A communicator without attributes may also be left to the garbage collector.
func (c *Comm) Free() error {
	if c == nil {
		return nil
	}
	return c.failed("Free", c.comm.Free())
}

// Compare returns Identical for the same communicator, Congruent for one with
// the same ranks in the same order, and else Similar or Unequal.
func (c *Comm) Compare(other *Comm) (Relation, error) {
	var theirs *comm.Comm
	if other != nil {
		theirs = other.comm
	}
	relation, err := c.comm.Compare(theirs)
	return Relation(relation), c.failed("Compare", err)
}
