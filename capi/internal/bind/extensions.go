package bind

import (
	"errors"
	"math"
	"strconv"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// extensions are the functions of mpi-ext.h, in the order of the table's section.
var extensions = [...]entry{
	extension("MPIX_Comm_revoke", func(c *communicator, _ *Frame) error { return c.Revoke() }),
	extension("MPIX_Comm_is_revoked", isRevoked),
	extension("MPIX_Comm_shrink", shrink),
	extension("MPIX_Comm_ishrink", requested(startShrink)),
	extension("MPIX_Comm_agree", awaited(startAgree)),
	extension("MPIX_Comm_iagree", requested(startAgree)),
	extension("MPIX_Comm_get_failed", failedGroup(false)),
	extension("MPIX_Comm_ack_failed", ackFailed),
	extension("MPIX_Comm_failure_ack", func(c *communicator, _ *Frame) error {
		_, _, err := c.Failures(math.MaxInt)
		return err
	}),
	extension("MPIX_Comm_failure_get_acked", failedGroup(true)),
	extension("MPIX_Comm_locate", locate),
}

type commCall func(*communicator, *Frame) error

// extension makes the entry of a function whose first argument is a communicator.
func extension(name string, run commCall) entry {
	return entry{name, func(f *Frame) error {
		c, err := communicators.get(f.handle(0))
		if err != nil {
			return err
		}
		return run(c, f)
	}, subject{commArgument, 0}}
}

func isRevoked(c *communicator, f *Frame) error {
	revoked, err := c.IsRevoked()
	if !f.address(1).set(flag(revoked)) {
		return isNull("flag")
	}
	return err
}

type starter func(*communicator, *engine.Request, address) error

func awaited(start starter) commCall {
	return func(c *communicator, f *Frame) error {
		request := new(engine.Request)
		if err := start(c, request, f.address(1)); err != nil {
			return err
		}
		_, err := process.Wait(request)
		return err
	}
}

func requested(start starter) commCall {
	return func(c *communicator, f *Frame) error {
		if !f.address(2).set(MPI_REQUEST_NULL) {
			return isNull("request")
		}
		h, r := c.newRequest()
		r.collective = true
		h, err := issued(h, start(c, &r.Request, f.address(1)))
		f.address(2).set(h.or(MPI_REQUEST_NULL))
		return err
	}
}

// startShrink gives the handle at once, since the variable may be a front end's temporary.
// It names nothing until the request is complete.
func startShrink(c *communicator, request *engine.Request, result address) error {
	if !result.set(MPI_COMM_NULL) {
		return isNull("newcomm")
	}
	h, made, publish := communicators.reserveHidden()
	made.session = c.session
	handler := c.onError.Load().retain() // c may be freed meanwhile
	err := c.StartShrink(request, func(survivors *comm.Comm) error {
		defer handler.release()
		if survivors == nil {
			communicators.remove(h)
			return errNoRemoteGroup
		}
		made.open(h, survivors, handler)
		publish()
		return nil
	})
	if err != nil {
		communicators.remove(h)
		handler.release()
		return err
	}
	result.set(h)
	return nil
}

var errNoRemoteGroup = fault.New(fault.ProcAborted, "every rank of the remote group has failed, so there is no new communicator")

// shrink gives MPI_COMM_NULL if a whole group has failed.
func shrink(c *communicator, f *Frame) error {
	err := awaited(startShrink)(c, f)
	if err != nil {
		f.address(1).set(MPI_COMM_NULL)
	}
	if errors.Is(err, errNoRemoteGroup) {
		return nil
	}
	return err
}

func startAgree(c *communicator, request *engine.Request, variable address) error {
	flags := variable.as[uint32]()
	if flags == nil {
		return isNull("flag")
	}
	return c.StartAgree(request, *flags, func(all uint32) { *flags = all })
}

func failedGroup(acknowledgedOnly bool) commCall {
	return func(c *communicator, f *Frame) error {
		failed, acknowledged, err := c.Failures(0)
		if f.address(1).as[handle]() == nil {
			return isNull("the group")
		}
		if acknowledgedOnly {
			failed = failed.Slice(0, acknowledged)
		}
		h, err := groupHandle(failed, err)
		f.address(1).set(h.or(MPI_GROUP_NULL))
		return err
	}
}

func ackFailed(c *communicator, f *Frame) error {
	if f.int(1) < 0 {
		return fault.New(fault.Arg, "the number of failures to acknowledge is negative (%d)", f.int(1))
	}
	if f.address(2).as[int32]() == nil {
		return isNull("num_acked")
	}
	_, acknowledged, err := c.Failures(f.int(1))
	f.address(2).set(int32(acknowledged))
	return err
}

func locate(c *communicator, f *Frame) error {
	if !f.address(2).set(MPI_INFO_NULL) {
		return isNull("info")
	}
	host, site, program, err := c.Locate(f.int(1))
	if err != nil {
		return err
	}
	path, err := c.Path(f.int(1))
	if err != nil {
		return err
	}
	h, err := infoOf(map[string]string{"host": host, "site": strconv.Itoa(site), "program": strconv.Itoa(program), "path": path})
	f.address(2).set(h.or(MPI_INFO_NULL))
	return err
}

// runExtension is Dispatch for the calls from callExtensions down.
func runExtension(number int, f *Frame) int {
	e := &extensions[callExtensions-number]
	defer func() {
		if cause := recover(); cause != nil {
			crash(e.name, cause)
		}
	}()
	if err := e.run(f); err != nil {
		return e.raise(f, err)
	}
	return MPI_SUCCESS
}
