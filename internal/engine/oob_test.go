package engine

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
)

func TestOOBMessagesOfAnyLengthArriveWholeAndInOrderBeforeOrAfterTheirHandler(t *testing.T) {
	j := newManualJob(t, 2, time.Microsecond, nil)
	sender, receiver := j.ranks[0].process, j.ranks[1].process
	var sent, got [][]byte
	for i, size := range []int{1, transport.MinBody, transport.MinBody + 1, 5, 3 * transport.MinBody, 2} {
		if i == 3 {
			receiver.HandleOOB(MonitorTopic, func(_ placement.Process, data []byte) { got = append(got, data) })
		}
		sent = append(sent, payload(string(rune('a'+i)), size))
		for sender.SendOOB(receiver.Self(), MonitorTopic, sent[i]); len(j.frames) > 0; {
			body := j.frames[0].body
			j.deliverAt(0)
			clear(body) // as a transport uses it again
		}
	}
	if !slices.EqualFunc(sent, got, bytes.Equal) {
		t.Errorf("of %d messages %d have come, or not as they were sent", len(sent), len(got))
	}
}
