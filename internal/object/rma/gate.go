package rma

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// A gate keeps the two kinds of accumulation on one rank's memory apart, whoever
// does them. Single numbers take the processor's atomic instructions, and any
// number of those may be inside. Everything else takes vector kernels, which are
// several times faster than a loop of such instructions, and shuts the gate.
//
// Nobody waits or calls the engine while inside, so even the engine may wait here.
type gate struct {
	state atomic.Uint64 `c:"shared"`
}

const (
	shutBit    = 1 << 30
	insideMask = shutBit - 1
)

// enter fails if the gate is shut.
func (g *gate) enter() bool {
	if g.state.Add(1)&shutBit != 0 {
		g.leave()
		return false
	}
	return true
}

func (g *gate) leave() { g.state.Add(^uint64(0)) }

func (g *gate) open() { g.state.Add(^uint64(shutBit - 1)) }

// shutGate returns once nobody else is inside m's gate, or fails if one has died there.
func (m *memory) shutGate() error {
	const spinsPerYield, yieldsBeforeSleep, sleepsPerLook = 256, 64, 1024
	g, shut := &m.control.gate, false
	for spins := 1; ; spins++ {
		s := g.state.Load()
		if !shut && s&shutBit == 0 {
			shut = g.state.CompareAndSwap(s, s|shutBit)
		}
		switch rests := spins / spinsPerYield; {
		case shut && s&insideMask == 0:
			return nil
		case spins%spinsPerYield != 0:
		case rests < yieldsBeforeSleep:
			runtime.Gosched()
		case rests%sleepsPerLook != 0 || m.segment == nil:
			time.Sleep(time.Microsecond)
		default:
			if process := m.segment.lostProcess(); process != 0 {
				if shut {
					g.open()
				}
				return fault.New(fault.ProcAborted, "process %d has died in the middle of an accumulation", process)
			}
		}
	}
}
