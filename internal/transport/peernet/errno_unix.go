//go:build !windows

package peernet

import "syscall"

const errnoRefused = syscall.ECONNREFUSED
