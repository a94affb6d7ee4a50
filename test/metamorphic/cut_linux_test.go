package metamorphic

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/base/settings"
)

func descriptors() (open []int) {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		open = append(open, fd)
	}
	return open
}

// cutOne shuts down one of this process's loopback connections, and reports whether there was any.
func cutOne(random *rand.Rand) bool {
	open := descriptors()
	for _, i := range random.Perm(len(open)) {
		peer, _ := unix.Getpeername(open[i])
		if address, ok := peer.(*unix.SockaddrInet4); ok && address.Addr[0] == 127 && open[i] > unix.Stderr {
			return unix.Shutdown(open[i], unix.SHUT_RDWR) == nil
		}
	}
	return false
}

// whileCutting returns the number of connections that were cut during run.
func whileCutting(seed uint64, run func()) (cuts int) {
	const most = 40
	random, stop, stopped := rand.New(rand.NewPCG(seed, 2)), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for cuts < most {
			select {
			case <-stop:
				return
			case <-time.After(time.Duration(random.IntN(4000)) * time.Microsecond):
			}
			if cutOne(random) {
				cuts++
			}
		}
	}()
	defer func() { close(stop); <-stopped }()
	run()
	return cuts
}

func TestCutConnectionsChangeNoResult(t *testing.T) {
	cuts := 0
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		p := program{seed: seed, ranks: 2 + int(seed%5), steps: 120}
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			want := variant{ranksPerProcess: p.ranks}.outcomes(t, p)
			v := variant{settings: map[string]string{settings.Transport.Name: "tcp"}, ranksPerProcess: 1, sites: 1 + int(seed%2)}
			cuts += whileCutting(seed, func() { v.mustGive(t, p, want) })
		})
	}
	if cuts == 0 {
		t.Error("no connection was cut")
	}
}
