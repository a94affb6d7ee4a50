package bind

import (
	"errors"
	"math"
	"strconv"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// These are the functions of mpi-ext.h.

func CommRevoke(c *Comm) error            { return c.Revoke() }
func CommIsRevoked(c *Comm) (bool, error) { return c.IsRevoked() }

// It gives MPI_COMM_NULL if a whole group has failed.
func CommShrink(c *Comm) (abi.Handle, error) {
	made, request, err := CommIshrink(c)
	if err == nil {
		err = Wait(&request, Statuses{})
	}
	switch {
	case errors.Is(err, errNoRemoteGroup):
		return abi.MPI_COMM_NULL, nil
	case err != nil:
		return 0, err
	}
	return made, nil
}

var errNoRemoteGroup = fault.New(fault.ProcAborted, "every rank of the remote group has failed, so there is no new communicator")

// The handle is given at once, since the variable may be a front end's temporary.
// It names nothing until the request is complete.
func CommIshrink(c *Comm) (made, request abi.Handle, err error) {
	h, object, publish := Comms.ReserveHidden()
	object.session = c.session
	handler := c.onError.Load().retain() // c may be freed meanwhile
	request, r := c.newRequest()
	r.collective = true
	request, err = issued(request, c.StartShrink(&r.Request, func(survivors *comm.Comm) error {
		defer handler.release()
		if survivors == nil {
			Comms.Remove(h)
			return errNoRemoteGroup
		}
		object.open(h, survivors, handler)
		publish()
		return nil
	}))
	if err != nil {
		Comms.Remove(h)
		handler.release()
		return 0, 0, err
	}
	return h, request, nil
}

func CommAgree(c *Comm, flags *int32) error {
	request, err := CommIagree(c, flags)
	if err != nil {
		return err
	}
	return Wait(&request, Statuses{})
}

func CommIagree(c *Comm, flags *int32) (abi.Handle, error) {
	h, r := c.newRequest()
	r.collective = true
	return issued(h, c.StartAgree(&r.Request, uint32(*flags), func(all uint32) { *flags = int32(all) }))
}

func CommGetFailed(c *Comm) (abi.Handle, error) {
	failed, _, err := c.Failures(0)
	return groupHandle(failed, err)
}

func CommFailureGetAcked(c *Comm) (abi.Handle, error) {
	failed, acknowledged, err := c.Failures(0)
	return groupHandle(failed.Slice(0, acknowledged), err)
}

func CommAckFailed(c *Comm, n int) (int, error) {
	if n < 0 {
		return 0, fault.New(fault.Arg, "the number of failures to acknowledge is negative (%d)", n)
	}
	_, acknowledged, err := c.Failures(n)
	return acknowledged, err
}

func CommFailureAck(c *Comm) error {
	_, err := CommAckFailed(c, math.MaxInt)
	return err
}

func CommLocate(c *Comm, rank int) (abi.Handle, error) {
	host, site, number, err := c.Locate(rank)
	if err != nil {
		return 0, err
	}
	path, err := c.Path(rank)
	if err != nil {
		return 0, err
	}
	return InfoOf(map[string]string{"host": host, "site": strconv.Itoa(site), "program": strconv.Itoa(number), "path": path})
}
