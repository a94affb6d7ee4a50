package cpus

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/base/resource"
)

const canBind = true

// Local returns the processors that this process may use.
func Local() Topology {
	t := Topology{Sysfs: os.DirFS(resource.Processors), Devices: os.DirFS("/sys")}
	var mask unix.CPUSet
	known := unix.SchedGetaffinity(0, &mask) == nil
	for cpu := 0; cpu <= maxProcessor && len(t.Allowed) < runtime.NumCPU(); cpu++ {
		if !known || mask.IsSet(cpu) {
			t.Allowed = append(t.Allowed, cpu)
		}
	}
	return t
}

// Confine calls start on a thread that is bound to s, so that the process it
// starts is bound from its first instruction.
func (s Set) Confine(start func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, mask unix.CPUSet
	for _, cpu := range s {
		mask.Set(cpu)
	}
	if err := unix.SchedGetaffinity(0, &before); err != nil {
		return os.NewSyscallError("sched_getaffinity", err)
	}
	if err := unix.SchedSetaffinity(0, &mask); err != nil {
		return os.NewSyscallError("sched_setaffinity", err)
	}
	defer func() { _ = unix.SchedSetaffinity(0, &before) }()
	return start()
}
