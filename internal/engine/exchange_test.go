package engine

import (
	"fmt"
	"testing"
)

type noContinuation struct{}

func (noContinuation) Continue(error) {}

// A stream delivers in order, so a CTS that follows a body waits for all of it.
func TestALateExchangeGetsItsCTSAheadOfThePeersData(t *testing.T) {
	j := newManualJob(t, 2, 0, nil)
	var exchanges [2]Exchange
	var fromEarly []string
	for i, r := range j.ranks {
		other := j.ranks[1-i]
		r.StartExchange(&exchanges[i], []Transfer{*fromFirst(other, 1<<20, 0)}, []Transfer{*fromFirst(other, 1<<20, 0)}, noContinuation{})
		for ; len(j.frames) > 0; j.deliverAt(0) {
			if f := j.frames[0]; f.from == 0 {
				fromEarly = append(fromEarly, f.String()[len("0->1 "):][:3])
			}
		}
	}
	if got := fmt.Sprint(fromEarly); got != "[RTS CTS Dat]" {
		t.Errorf("the early rank sent %s", got)
	}
}
