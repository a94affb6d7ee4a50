package bind

import "github.com/navette-mpi/navette/internal/engine"

// A follower hears of a request's events, on the program's thread.
type follower struct {
	hear func(event int)
	next *follower
}

// The events. A request may be found complete many times.
const (
	requestStarting = iota
	requestComplete
	requestEnded
)

func (f *follower) tell(event int) {
	for ; f != nil; f = f.next {
		f.hear(event)
	}
}

func (r *request) follow(hear func(event int)) {
	r.follower = &follower{hear, r.follower}
	if start := r.start; start != nil {
		r.start = func(request *engine.Request) error {
			hear(requestStarting)
			return start(request)
		}
	}
}
