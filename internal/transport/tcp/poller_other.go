//go:build !linux

package tcp

import "github.com/navette-mpi/navette/internal/peernet"

// poller adopts no connection here, so all are pumped.
type poller struct{}

func newPoller() (*poller, error)                 { return new(poller), nil }
func (*poller) adopt(*peernet.Conn, *lane) socket { return nil }
func (*poller) ready() []*lane                    { return nil }
func (*poller) watch(func())                      {}
func (*poller) arm()                              {}
func (*poller) disarm()                           {}
func (*poller) close()                            {}
