//go:build !linux

package clock

import "runtime"

// YieldProcessor lets any other thread that wants this core have it.
func YieldProcessor() { runtime.Gosched() }
