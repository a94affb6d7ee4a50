package mpi

import (
	"fmt"
	"strconv"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/comm"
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
	call  string
	who   string
	peers string // whom the call addressed, if anyone
	cause error
}

func (e callError) Unwrap() error { return e.cause }

func (e callError) Error() string {
	return fmt.Sprintf("mpi: %s on %s%s: %v", e.call, e.who, e.peers, e.cause)
}

func addressText(peer, tag int) string {
	peerText, tagText := strconv.Itoa(peer), strconv.Itoa(tag)
	switch peer {
	case AnySource:
		peerText = "AnySource"
	case ProcNull:
		peerText = "ProcNull"
	}
	if tag == AnyTag {
		tagText = "AnyTag"
	}
	return peerText + ", tag " + tagText
}

// callFailed adds the call to an error that has no rank. It returns nil for nil.
func callFailed(call string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("mpi: %s: %w", call, err)
}

// failed adds the call and the rank to an error. It returns nil for nil.
func (c *Comm) failed(call string, err error) error {
	if err == nil {
		return nil
	}
	return callError{call: call, who: c.comm.Who(), cause: err}
}

// failedWith is failed for a call that has a peer and a tag.
func (c *Comm) failedWith(call string, peer, tag int, err error) error {
	if err == nil {
		return nil
	}
	return c.addressedError(call, peer, tag, err)
}

// addressedError is apart so that failedWith can be inlined.
func (c *Comm) addressedError(call string, peer, tag int, err error) error {
	return callError{call, c.comm.Who(), " (peer " + addressText(peer, tag) + ")", err}
}

// exchangeError is for a call that both sends and receives. Either side may be at fault.
func (c *Comm) exchangeError(call string, out, in *comm.Side, err error) error {
	return callError{call, c.comm.Who(), " (to " + addressText(out.Peer, out.Tag) + "; from " + addressText(in.Peer, in.Tag) + ")", err}
}
