package hang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// An Orphan is a message of a collective that its receiver's call has left behind.
type Orphan struct {
	Source, Tag int // as in Message
	Root        int
	Rooted      bool
}

func (o Orphan) String() string {
	call := "a collective"
	if kind := o.Tag & (1<<KindBits - 1); kind < len(Collectives) {
		call = Collectives[kind]
	}
	if o.Rooted {
		call += fmt.Sprint(" with root ", o.Root)
	}
	return fmt.Sprintf("what rank %d of the communicator sent it in collective %d, %s; the ranks disagree on its root or on which collective it is",
		o.Source, SequenceOf(o.Tag), call)
}

// InLaterCall is the error of a later collective of the receiver.
func (o Orphan) InLaterCall() error {
	return fault.New(fault.NotSame, "an earlier result may be wrong: this rank has not received %s", o)
}

// AtEnd is the error of a job that ends with o in a rank's queue.
func (o Orphan) AtEnd(rank int) error {
	return fault.New(fault.NotSame, "a result may be wrong: world rank %d has never received %s, or only some have called it", rank, o)
}

// An Unwaited is a complete request whose outcome nobody has looked at.
type Unwaited struct {
	Rank        int
	Call        Call
	Err         error
	Source, Tag int // of the message that it has taken, if Err is nil
}

// ShownUnwaited is how many requests UnwaitedError names. The others need no Call.
const ShownUnwaited = 5

// UnwaitedError returns nil if there are no such requests.
func UnwaitedError(requests []Unwaited) error {
	if len(requests) == 0 {
		return nil
	}
	var text strings.Builder
	for _, r := range requests[:min(ShownUnwaited, len(requests))] {
		fmt.Fprintf(&text, "\n  rank %d: %s", r.Rank, r.Call)
		if r.Err != nil {
			fmt.Fprintf(&text, " has failed: %v", r.Err)
		} else {
			fmt.Fprintf(&text, " has taken a message from rank %d of its communicator with tag %d, which is lost", r.Source, r.Tag)
		}
	}
	if len(requests) > ShownUnwaited {
		fmt.Fprintf(&text, "\n  and %d more", len(requests)-ShownUnwaited)
	}
	if slices.ContainsFunc(requests, func(r Unwaited) bool { return r.Err == nil }) {
		text.WriteString("\n  A receive stays in flight when a wait for it gives up: wait for the same request again, or poll with WithContext and a blocking receive.")
	}
	return fault.New(fault.Request, "nobody has waited for these requests to end:%s", text.String())
}
