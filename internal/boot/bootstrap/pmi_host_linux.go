package bootstrap

import "golang.org/x/sys/unix"

// processorsOf returns those that a process may run on; none on failure.
func processorsOf(pid int) (cpus []int) {
	var allowed unix.CPUSet
	_ = unix.SchedGetaffinity(pid, &allowed)
	for cpu, count := 0, allowed.Count(); len(cpus) < count; cpu++ {
		if allowed.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}
