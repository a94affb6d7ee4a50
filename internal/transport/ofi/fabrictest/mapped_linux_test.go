package fabrictest

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
)

func TestRegisteringAHoleIsCaught(t *testing.T) {
	breaches := 0
	s := (&Checker{Breach: func(string, ...any) { breaches++ }}).Wrap((&Network{Modes: fabric.Allocated}).Open())
	memory, err := unix.Mmap(-1, 0, 1<<20, unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	register(s, memory, fabric.Outgoing, 1)
	if err := unix.Munmap(memory); err != nil {
		t.Fatal(err)
	}
	if register(s, memory, fabric.Outgoing, 2); breaches != 1 {
		t.Errorf("%d breaches; want one, after the unmapping", breaches)
	}
}
