package engine

import (
	"errors"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
)

type silentDetector struct{}

func (silentDetector) Suspect(placement.Process, error) {}
func (silentDetector) Closing([]int)                    {}

func TestAnActiveMessageThatItsTransportFailsNamesTheDeath(t *testing.T) {
	lost := fault.New(fault.ProcAborted, "the peer is gone")
	for name, c := range map[string]struct {
		end   func(*amRequest)
		death bool
	}{
		"a streamed message": {func(q *amRequest) { (&stream{peer: q.to, ended: q.returned}).Release(lost) }, true},
		"an access":          {func(q *amRequest) { q.Completed(lost) }, true},
		"an access refused":  {func(q *amRequest) { q.Completed(errors.New("no such key")) }, false},
	} {
		r, other := startPair(t, 2)
		p := r.process
		p.lock()
		p.config.FailureDetector = silentDetector{}
		request, q := r.newAMRequest(&ActiveMessage{To: other.Endpoint()})
		q.pinned++
		c.end(q)
		p.unlock()
		_, err := p.Wait(request)
		if _, named := errors.AsType[*Death](err); err == nil || named != c.death {
			t.Errorf("%s: got %v, which names a death: %t", name, err, named)
		}
	}
}
