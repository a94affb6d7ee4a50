//go:build !linux

package sharedmem

import (
	"errors"
	"sync/atomic"
	"time"
)

var errNeedsLinux = errors.New("processes share memory only on Linux: run the ranks in one process")

// Create needs Linux.
func Create(string, int) (Memory, Grant, error) { return Memory{}, Grant{}, errNeedsLinux }

// Open needs Linux.
func Open(int, int64, string, int) (Memory, error) { return Memory{}, errNeedsLinux }

// Unmap has nothing to end.
func (Memory) Unmap() error { return nil }

// Sleep needs Linux.
func Sleep(*atomic.Uint32, uint32, time.Duration) bool { return false }

// WakeAll has nobody to wake.
func WakeAll(*atomic.Uint32) {}
