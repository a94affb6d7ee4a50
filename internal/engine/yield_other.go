//go:build !linux

package engine

import "runtime"

func yieldProcessor() { runtime.Gosched() }
