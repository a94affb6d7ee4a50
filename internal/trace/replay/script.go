// Package replay runs a trace again, through the engine, on a modelled machine.
//
// A trace is compiled to a script: for each rank, what it started and what it waited for, with
// the time that it computed between. Each receive names the very message that it matched.
// Collectives run anew, so that they take the algorithms that suit the model.
package replay

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
)

// A Script is what the ranks of a trace did, apart from how long communication took. It is immutable.
type Script struct {
	// Unmodelled says, in sentences, what a replay of this trace leaves out.
	Unmodelled []string

	trace       *analyze.Trace
	ranks       []rankScript
	transfers   []transfer   // the index is the tag
	collectives []collective // as in the trace
	room        int64        // the largest buffer
	ideal       func() (*Prediction, error)
}

type rankScript struct {
	steps []step
	slots int32 // for requests
}

// A step follows some computing.
type step struct {
	computing time.Duration
	subject   int64 // a transfer, a part, a call, or for a pause its length
	slot      int32 // of the request that it starts or waits for
	site      int32 // of its call, or None
	kind      stepKind
}

type stepKind uint8

const (
	pause stepKind = iota // time in a call that stays as it was traced
	startSend
	startReceive
	probe
	runPart
	startPart
	startAccess
	wait
)

// A transfer is a message.
type transfer struct {
	from, to    int32
	bytes       int64
	synchronous bool
}

// maxRoom is the largest buffer of a replay.
const maxRoom = min(4<<30, math.MaxInt)

// Compile makes the script of a trace.
func Compile(t *analyze.Trace) (*Script, error) {
	if t.Empty() {
		return nil, errors.New("the trace is cut short before its first call")
	}
	c := newCompiler(t)
	c.addCollectives()
	c.addMessages()
	for rank := range t.Ranks {
		c.compileRank(int32(rank))
	}
	if c.room > maxRoom {
		return nil, fmt.Errorf("the trace has a message or collective of %d MiB, and a replay takes up to %d", c.room>>20, maxRoom>>20)
	}
	if len(c.transfers) > math.MaxInt32 {
		return nil, errors.New("the trace has too many messages for a replay")
	}
	c.Unmodelled, c.ideal = c.gaps.sentences(t), sync.OnceValues(c.playIdeal)
	return c.Script, nil
}
