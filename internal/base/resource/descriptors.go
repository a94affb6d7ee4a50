package resource

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

// Links are made on first use, and by then the program may have opened all the
// files that it can. So a process holds some descriptors in reserve.
var reserve struct {
	sync.Mutex
	files []*os.File
	size  int // that Refill restores
}

// Reserve sets aside so many descriptors for Open, or a quarter of the limit if that is less.
func Reserve(count int) {
	reserve.Lock()
	reserve.size = max(reserve.size, min(count, DescriptorLimit()/4))
	reserve.Unlock()
	Refill()
}

// Refill follows the closing of a descriptor that Open may have drawn from the reserve.
func Refill() {
	reserve.Lock()
	defer reserve.Unlock()
	for len(reserve.files) < reserve.size {
		file, err := os.Open(os.DevNull)
		if err != nil {
			return
		}
		reserve.files = append(reserve.files, file)
	}
}

// Release closes what is left of the reserve.
func Release() {
	reserve.Lock()
	reserve.size = 0
	reserve.Unlock()
	for spend() {
		continue
	}
}

func spend() (spent bool) {
	reserve.Lock()
	defer reserve.Unlock()
	last := len(reserve.files) - 1
	if last < 0 {
		return false
	}
	_ = reserve.files[last].Close() // it was never used
	reserve.files = reserve.files[:last]
	return true
}

// LacksDescriptors reports whether err came of too many open files in this process.
func LacksDescriptors(err error) bool { return errors.Is(err, errnoNoDescriptors) }

// Open calls open, which makes a descriptor, and draws on the reserve while there is no other.
func Open[T any](open func() (T, error)) (T, error) {
	for {
		if result, err := open(); !LacksDescriptors(err) || !spend() {
			return result, err
		}
	}
}

// DescriptorPatience is how long a link waits for the program to close a file.
const DescriptorPatience = 2 * time.Second

// Await calls open until a descriptor is free, for DescriptorPatience at most, and explains its error.
func Await[T any](ctx context.Context, open func() (T, error)) (T, error) {
	result, err := Retry(ctx, DescriptorPatience, LacksDescriptors, open)
	return result, Explain(err)
}

// Explain turns a lack of descriptors into an exhaustion that names the limit. Other errors stay as they are.
func Explain(err error) error {
	if !LacksDescriptors(err) || IsExhausted(err) {
		return err
	}
	return Exhausted(fmt.Errorf("%w: this process may have %d, and needs one for each process that it talks to over TCP; raise ulimit -n",
		errnoNoDescriptors, DescriptorLimit()))
}
