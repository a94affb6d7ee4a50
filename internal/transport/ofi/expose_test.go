package ofi

import (
	"bytes"
	"errors"
	"math"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

func expose(t *testing.T, h *host, memory []byte) (key []byte) {
	h.Lock()
	defer h.Unlock()
	exposure, err := h.Transport.(transport.Exposer).Expose(memory)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		h.Lock()
		defer h.Unlock()
		exposure.Withdraw()
	})
	return exposure.Key()
}

type remoteCall = func(l transport.RemoteLink, key []byte, offset int64, memory []byte, done transport.Completion)

var put, get remoteCall = transport.RemoteLink.Put, transport.RemoteLink.Get

// remotely makes one access and waits for it.
func remotely(job *transporttest.Job, from, to *host, call remoteCall, key []byte, offset int64, memory []byte) error {
	var outcomes []error
	from.Lock()
	call(from.Link(to).(transport.RemoteLink), key, offset, memory, completion(func(err error) { outcomes = append(outcomes, err) }))
	from.Unlock()
	job.Until("the access ends", func() bool { return len(outcomes) > 0 })
	return errors.Join(outcomes...)
}

func checkRemoteAccess(t *testing.T, job *transporttest.Job, a, b *host) {
	window := make([]byte, 200_000)
	want, key := bytes.Clone(window), expose(t, b, window)
	for _, size := range []int{1, 8, 256, 257, 100_001} {
		data, offset := transporttest.Pattern(size, size), len(window)-size
		copy(want[offset:], data)
		if err := remotely(job, a, b, put, key, int64(offset), data); err != nil || !bytes.Equal(window, want) {
			t.Fatalf("a put of %d bytes is not in the window, or gave %v", size, err)
		}
		if err := remotely(job, a, b, get, key, int64(offset-1), data); err != nil || !bytes.Equal(data, want[offset-1:][:size]) {
			t.Fatalf("a get of %d bytes has wrong data, or gave %v", size, err)
		}
	}
}

func TestAccessOutsideAnExposureTouchesNothing(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		job, a, b := newPair(t, provider, nil)
		memory := make([]byte, 300)
		key := expose(t, b, memory[100:200])
		for _, offset := range []int64{-1, 93, 100, math.MaxInt64, math.MinInt64} {
			if err := remotely(job, a, b, put, key, offset, []byte("12345678")); !errors.Is(err, fault.RMARange) {
				t.Errorf("a put at %d gave %v", offset, err)
			}
		}
		if err := remotely(job, a, b, get, key[1:], 0, make([]byte, 8)); err == nil {
			t.Error("a damaged key was taken")
		}
		if !bytes.Equal(memory, make([]byte, 300)) {
			t.Errorf("the memory is now %q", memory)
		}
		checkRemoteAccess(t, job, a, b)
	})
}

func TestAccessToALostPeerEndsWithTheCause(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		job, a, b := newPair(t, provider, nil)
		connected(a, b)
		key := expose(t, b, make([]byte, 100))
		b.Close()
		for range 2 {
			if err := remotely(job, a, b, get, key, 0, make([]byte, 8)); !errors.Is(err, fault.ProcAborted) {
				t.Errorf("the get gave %v", err)
			}
		}
	})
}
