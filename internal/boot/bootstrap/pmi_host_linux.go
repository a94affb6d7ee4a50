package bootstrap

import "golang.org/x/sys/unix"

func parentCores() int {
	var allowed unix.CPUSet
	_ = unix.SchedGetaffinity(unix.Getppid(), &allowed) // on failure, none
	return allowed.Count()
}
