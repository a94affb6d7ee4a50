//go:build !linux

package polled

import "github.com/navette-mpi/navette/internal/transport/peernet"

// Gathers says whether sockets that are not portable are Gatherers.
const Gathers = false

// poller adopts no connection here, so all are pumped.
type poller struct{}

func newPoller() (*poller, error)                        { return new(poller), nil }
func (*poller) adopt(*peernet.Conn, any, Options) Socket { return nil }
func (*poller) ready() []Event[any]                      { return nil }
func (*poller) watch(func())                             {}
func (*poller) arm()                                     {}
func (*poller) disarm()                                  {}
func (*poller) close()                                   {}
