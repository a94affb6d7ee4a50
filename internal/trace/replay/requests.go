package replay

import (
	"regexp"
	"slices"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// A trace does not show which call completes the request of an Rput, an Rget or their kin, or of
// a Buffer_iflush. These are taken to end oldest first, in the waits and tests that end nothing else.

var (
	requestingNames = regexp.MustCompile(`^(MPI_|Win\.)R`)
	severalNames    = regexp.MustCompile(`(all|some)$`)
	// Go's atomic operations are complete on return.
	blockingNames = regexp.MustCompile(`^Win\.(FetchAndOp|CompareAndSwap)`)
)

func (o *orderer) endsRequests(i int32) bool {
	site := o.calls[i].Site
	role := o.trace.Roles[site]
	return role == analyze.RequestTest || role == analyze.Plain && o.trace.Sites[site].Class == format.Wait
}

// completeRequests waits for those that a call must have ended, and reports whether there were any.
func (o *orderer) completeRequests(i int32) bool {
	if len(o.requested) == 0 || !o.endsRequests(i) {
		return false
	}
	ended := o.requested[:o.countEnded(i)]
	o.requested = o.requested[len(ended):]
	for _, starter := range ended {
		if o.trace.RoleOf(o.rank, starter) == analyze.BufferIflush {
			o.flushBuffer(starter, i)
		} else {
			o.awaitAccess(starter, i)
		}
	}
	return len(ended) > 0
}

func (o *orderer) countEnded(i int32) int {
	several, ahead := o.several[o.calls[i].Site], o.testsAfter(i)
	switch {
	case len(o.byCall[i]) == 0 && !several && ahead < len(o.requested): // of tests in a row, the last ones succeed
		return 1
	case several && ahead == 0 && (len(o.byCall[i]) == 0 || !o.nextEndsNothing(i)):
		return len(o.requested)
	}
	return 0
}

// testsAfter counts the tests that follow a test in a row.
func (o *orderer) testsAfter(i int32) int {
	isTest := func(i int32) bool { return int(i) < len(o.calls) && o.trace.RoleOf(o.rank, i) == analyze.RequestTest }
	for o.lastTest = max(o.lastTest, i); isTest(o.lastTest) && isTest(o.lastTest+1); {
		o.lastTest++
	}
	return int(o.lastTest - i)
}

// nextEndsNothing reports whether the next wait or test has no message or collective to end.
func (o *orderer) nextEndsNothing(i int32) bool {
	for i++; int(i) < len(o.calls); i++ {
		if o.endsRequests(i) {
			return len(o.byCall[i]) == 0
		}
	}
	return false
}

func (o *orderer) awaitAccess(access, in int32) {
	o.act(action{kind: wait, awaited: startAccess, subject: int64(access)}, o.calls[in].Site)
}

// completeAccesses waits for those to the call's peer, or else for all.
func (o *orderer) completeAccesses(i int32) {
	concerned := func(access int32) bool {
		return o.isAccess(access) && (o.calls[i].Peer == none || o.calls[i].Peer == o.calls[access].Peer)
	}
	for _, access := range o.accesses {
		if concerned(access) {
			o.awaitAccess(access, i)
		}
	}
	ended := func(access int32) bool { // now, or by its request
		_, inFlight := o.slotOf[requestID{startAccess, int64(access)}]
		return !inFlight
	}
	o.accesses, o.requested = slices.DeleteFunc(o.accesses, ended), slices.DeleteFunc(o.requested, concerned)
}

// flushBuffer waits, in one call, for the buffered sends before another. Any that outlasted the wait were in another buffer.
func (o *orderer) flushBuffer(flush, in int32) {
	o.buffered = slices.DeleteFunc(o.buffered, func(send action) bool {
		flushed := send.call < flush && send.until <= o.calls[in].End
		if flushed {
			o.act(action{kind: wait, awaited: startSend, subject: send.subject}, o.calls[in].Site)
		}
		return flushed
	})
}
