package bind

import (
	"errors"
	"math"
	"strconv"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// These are the functions of mpi-ext.h.

func mpiCommRevoke(c *communicator) error            { return c.Revoke() }
func mpiCommIsRevoked(c *communicator) (bool, error) { return c.IsRevoked() }

// It gives MPI_COMM_NULL if a whole group has failed.
func mpiCommShrink(c *communicator) (handle, error) {
	made, request, err := mpiCommIshrink(c)
	if err == nil {
		err = mpiWait(&request, statuses{})
	}
	switch {
	case errors.Is(err, errNoRemoteGroup):
		return MPI_COMM_NULL, nil
	case err != nil:
		return 0, err
	}
	return made, nil
}

var errNoRemoteGroup = fault.New(fault.ProcAborted, "every rank of the remote group has failed, so there is no new communicator")

// The handle is given at once, since the variable may be a front end's temporary.
// It names nothing until the request is complete.
func mpiCommIshrink(c *communicator) (made, request handle, err error) {
	h, object, publish := communicators.reserveHidden()
	object.session = c.session
	handler := c.onError.Load().retain() // c may be freed meanwhile
	request, r := c.newRequest()
	r.collective = true
	request, err = issued(request, c.StartShrink(&r.Request, func(survivors *comm.Comm) error {
		defer handler.release()
		if survivors == nil {
			communicators.remove(h)
			return errNoRemoteGroup
		}
		object.open(h, survivors, handler)
		publish()
		return nil
	}))
	if err != nil {
		communicators.remove(h)
		handler.release()
		return 0, 0, err
	}
	return h, request, nil
}

func mpiCommAgree(c *communicator, flags *int32) error {
	request, err := mpiCommIagree(c, flags)
	if err != nil {
		return err
	}
	return mpiWait(&request, statuses{})
}

func mpiCommIagree(c *communicator, flags *int32) (handle, error) {
	h, r := c.newRequest()
	r.collective = true
	return issued(h, c.StartAgree(&r.Request, uint32(*flags), func(all uint32) { *flags = int32(all) }))
}

func mpiCommGetFailed(c *communicator) (handle, error) {
	failed, _, err := c.Failures(0)
	return groupHandle(failed, err)
}

func mpiCommFailureGetAcked(c *communicator) (handle, error) {
	failed, acknowledged, err := c.Failures(0)
	return groupHandle(failed.Slice(0, acknowledged), err)
}

func mpiCommAckFailed(c *communicator, n int) (int, error) {
	if n < 0 {
		return 0, fault.New(fault.Arg, "the number of failures to acknowledge is negative (%d)", n)
	}
	_, acknowledged, err := c.Failures(n)
	return acknowledged, err
}

func mpiCommFailureAck(c *communicator) error {
	_, err := mpiCommAckFailed(c, math.MaxInt)
	return err
}

func mpiCommLocate(c *communicator, rank int) (handle, error) {
	host, site, program, err := c.Locate(rank)
	if err != nil {
		return 0, err
	}
	path, err := c.Path(rank)
	if err != nil {
		return 0, err
	}
	return infoOf(map[string]string{"host": host, "site": strconv.Itoa(site), "program": strconv.Itoa(program), "path": path})
}
