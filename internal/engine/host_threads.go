package engine

import "github.com/navette-mpi/navette/internal/transport"

var _ transport.ThreadedHost = (*host)(nil)

func (h *host) Contended() bool { return h.mayUnlock && h.mu.othersMayWant() }
