package mpi

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/fault"
)

// The standard's classes of error, for errors.Is.
var (
	ErrArg         error = fault.Arg         // an argument of no other class is invalid
	ErrBuffer      error = fault.Buffer      // a buffer is too short, or overlaps another
	ErrComm        error = fault.Comm        // a communicator is freed, or of the wrong kind
	ErrConversion  error = fault.Conversion  // a value does not fit the receiver's type
	ErrCount       error = fault.Count       // a count or length is invalid
	ErrDims        error = fault.Dims        // dimensions are invalid
	ErrGroup       error = fault.Group       // a group is invalid
	ErrInfoKey     error = fault.InfoKey     // a hint's key is empty or too long
	ErrInfoValue   error = fault.InfoValue   // a hint's value is too long
	ErrKeyval      error = fault.Keyval      // an attribute's key is nil
	ErrName        error = fault.Name        // no port is published under a name
	ErrNotSame     error = fault.NotSame     // ranks disagree on an argument of a collective
	ErrOp          error = fault.Op          // an operator is invalid
	ErrOther       error = fault.Other       // such as a call after Finalize, or a wait for a rank that has finalized
	ErrPort        error = fault.Port        // a port is closed or misnamed, or nobody accepts
	ErrProcAborted error = fault.ProcAborted // a peer has died or cannot be reached
	ErrRank        error = fault.Rank        // there is no such rank
	ErrRequest     error = fault.Request     // a request or message is used in the wrong state
	ErrRoot        error = fault.Root        // there is no such root
	ErrService     error = fault.Service     // a name cannot be published or unpublished
	ErrSession     error = fault.Session     // a session has been closed
	ErrSpawn       error = fault.Spawn       // a spawned job cannot start, or has failed
	ErrTag         error = fault.Tag         // a tag is out of range
	ErrTopology    error = fault.Topology    // a topology is invalid or missing
	ErrTruncate    error = fault.Truncate    // a message is longer than the receive buffer
	ErrType        error = fault.Type        // an element type or datatype is invalid

	ErrValueTooLarge error = fault.ValueTooLarge // a datatype's size or extent overflows an int
)

// callError says where an error arose. It is a value, so that all copies of a
// Request give errors that are equal.
type callError struct {
	call      string
	rank      int
	addressed bool
	peer, tag int
	cause     error
}

func (e callError) Unwrap() error { return e.cause }

func (e callError) Error() string {
	if !e.addressed {
		return fmt.Sprintf("mpi: %s on rank %d: %v", e.call, e.rank, e.cause)
	}
	var peer, tag any = e.peer, e.tag
	switch e.peer {
	case AnySource:
		peer = "AnySource"
	case ProcNull:
		peer = "ProcNull"
	}
	if e.tag == AnyTag {
		tag = "AnyTag"
	}
	return fmt.Sprintf("mpi: %s on rank %d (peer %v, tag %v): %v", e.call, e.rank, peer, tag, e.cause)
}

// failed adds the call and the rank to an error. It returns nil for nil.
func (c *Comm) failed(call string, err error) error {
	if err == nil {
		return nil
	}
	return callError{call: call, rank: c.Rank(), cause: err}
}

// failedWith is failed for a call that has a peer and a tag.
func (c *Comm) failedWith(call string, peer, tag int, err error) error {
	if err == nil {
		return nil
	}
	return callError{call, c.Rank(), true, peer, tag, err}
}
