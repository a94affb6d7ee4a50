package mpi

import (
	"math"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// ErrRevoked is the class of a call on a communicator that some rank has revoked.
var ErrRevoked error = fault.Revoked

// FailedRank returns the rank of c whose death has caused an error of the class
// [ErrProcAborted]. For any other error, or a rank that is not of c, ok is false.
func (c *Comm) FailedRank(err error) (rank int, ok bool) { return c.comm.FailedRank(err) }

// FailedRanks returns the ranks whose death this rank has heard of, in that order,
// as MPIX_Comm_get_failed does.
// Others may not have heard yet. On an intercommunicator they are of the remote group.
func (c *Comm) FailedRanks() ([]int, error) { return c.failures("FailedRanks", 0) }

// AckFailed is [Comm.FailedRanks], and acknowledges those deaths: they no longer
// fail this rank's receives and probes from AnySource on c.
func (c *Comm) AckFailed() ([]int, error) { return c.failures("AckFailed", math.MaxInt) }

func (c *Comm) failures(call string, acknowledge int) (ranks []int, err error) {
	failed, _, err := c.comm.Failures(acknowledge)
	for _, e := range failed.All() {
		if rank, ok := c.comm.Peers().RankOf(e); ok {
			ranks = append(ranks, rank)
		}
	}
	return ranks, c.failed(call, err)
}

// Revoke makes calls on c fail with [ErrRevoked] on all its ranks, those that wait
// already too, and so those on its windows, files and channels. It lets one rank
// call the others to a recovery, and does not wait for them. Agree, Shrink and the
// calls that need no other rank still work.
func (c *Comm) Revoke() error { return c.failed("Revoke", c.comm.Revoke()) }

// IsRevoked reports whether this rank has heard of a revocation of c.
func (c *Comm) IsRevoked() bool {
	revoked, _ := c.comm.IsRevoked() // it fails only if c can no longer be used at all
	return revoked
}

// Agree reports whether all ranks that took part said yes. All survivors call it and
// get the same answer, whoever dies meanwhile and even if c is revoked. On an
// intercommunicator the answer is that of the remote group.
//
// If c has a dead rank that not all had acknowledged, they also all get an error of
// the class [ErrProcAborted], and that rank is among their FailedRanks.
func (c *Comm) Agree(yes bool) (all bool, err error) {
	if c.watched() {
		defer c.enter("Agree", hook.Collective, datatype.Buffer{}, hook.None, hook.None, &err).Leave()
		if err != nil {
			return false, err
		}
	}
	all, _, err = c.startAgree("Agree", yes).result()
	return all, err
}

// Iagree starts [Comm.Agree]. Its Result too gives the answer beside an error.
func (c *Comm) Iagree(yes bool) Future[bool] { return c.startAgree("Iagree", yes) }

// startAgreement is start for a collective that the checker does not see begin.
func (c *Comm) startAgreement(call string, begin func(*engine.Request) error) Request {
	r := c.start(call, begin)
	if r.call != alreadyNamed {
		check.Of(c.process()).Handed(c.comm.Engine(), r.record)
	}
	return r
}

func (c *Comm) startAgree(call string, yes bool) Future[bool] {
	var flag uint32
	if yes {
		flag = 1
	}
	var all bool
	request := c.startAgreement(call, func(request *engine.Request) error {
		return c.comm.StartAgree(request, flag, func(flags uint32) { all = flags != 0 })
	})
	return Future[bool]{Request: request, value: func() (bool, error) { return all, nil }, despiteError: true}
}

// Shrink returns a communicator of the ranks of c that live, in their old order.
// All survivors call it and get the same one, whoever dies meanwhile and even if c
// is revoked; a rank that dies during the call may still be in it. The result has no
// topology. It is nil if the whole remote group of an intercommunicator is dead.
func (c *Comm) Shrink() (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("Shrink").Leave()
	}
	survivors, _, err := c.startShrink("Shrink").result()
	return survivors, err
}

// Ishrink starts [Comm.Shrink].
func (c *Comm) Ishrink() Future[*Comm] { return c.startShrink("Ishrink") }

func (c *Comm) startShrink(call string) Future[*Comm] {
	var survivors *Comm
	request := c.startAgreement(call, func(request *engine.Request) error {
		return c.comm.StartShrink(request, func(made *comm.Comm) error {
			survivors, _ = c.made(call, made, nil)
			return nil
		})
	})
	return Future[*Comm]{Request: request, value: func() (*Comm, error) { return survivors, nil }}
}
