package inproc_test

import (
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/transport/inproc"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

func TestConformance(t *testing.T) { transporttest.Run(t, new(inproc.Network).New) }

func TestDelaysKeepEachSendersOrder(t *testing.T) {
	network := &inproc.Network{MaxDelay: time.Millisecond, Seed: 1}
	transporttest.Exchange(transporttest.NewJob(t, 3, network.New), 1, 200, func() {})
}
