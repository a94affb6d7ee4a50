package registry

import (
	"bytes"
	"fmt"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabrictest"
)

// pinning stands in for hardware, which pins what it registers. Programming the adapter would come on top.
type pinning struct{ fabric.Fabric }

type pinned struct {
	fabric.Region
	memory []byte
}

func (p pinning) Register(memory []byte, access fabric.Access, key uint64) (fabric.Region, error) {
	if err := unix.Mlock(memory); err != nil {
		return nil, err
	}
	region, err := p.Fabric.Register(memory, access, key)
	return pinned{region, memory}, err
}

func (p pinned) Close() {
	p.Region.Close()
	_ = unix.Munlock(p.memory) // it was locked
}

func BenchmarkAcquireWithPinning(b *testing.B) {
	for _, size := range []int{64 << 10, 4 << 20} {
		for _, limit := range []int{0, size} {
			b.Run(fmt.Sprintf("%dKiB/cached=%t", size>>10, limit > 0), func(b *testing.B) {
				r, memory := New(pinning{new(fabrictest.Network).Open()}, limit, nil), bytes.Repeat([]byte{1}, size)
				defer r.Flush()
				for b.Loop() {
					g, err := r.Acquire(memory, fabric.RemoteRead)
					if err != nil {
						b.Fatal(err)
					}
					g.Release()
				}
			})
		}
	}
}
