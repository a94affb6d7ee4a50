package sharedmem

import (
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

func TestEachKindOfGrantLeadsToTheSameBytes(t *testing.T) {
	const size = 8192
	for name, create := range map[string]func() (Memory, Grant, error){
		"file": func() (Memory, Grant, error) { return Create("label", size) },
		"segment": func() (Memory, Grant, error) {
			m, handle, err := createSegment(size)
			return m, Grant{Handle: handle}, err
		},
	} {
		t.Run(name, func(t *testing.T) {
			own, grant, err := create()
			keep := func(m Memory, err error) []byte {
				if err != nil {
					t.Fatal(err)
				}
				t.Cleanup(func() { _ = m.Unmap() })
				return m.Bytes
			}
			keep(own, err)[size-1] = 7
			defer grant.Close()
			if keep(grant.Map(size))[size-1] != 7 || keep(Open(os.Getpid(), grant.Number(), "label", size))[size-1] != 7 {
				t.Error("a second mapping does not see what the first has written")
			}
			if _, err := grant.Map(size / 2); err == nil {
				t.Error("memory of another size was mapped")
			}
			if _, err := Open(os.Getpid(), grant.Number(), "other", size); err == nil && grant.File != nil {
				t.Error("a file with another label was mapped")
			}
		})
	}
}

func TestSleepEndsWithAChangeOrItsTime(t *testing.T) {
	word := new(atomic.Uint32)
	if Sleep(word, 0, time.Millisecond) || !Sleep(word, 1, time.Hour) {
		t.Error("a sleep does not tell a change from the end of its time")
	}
	time.AfterFunc(time.Millisecond, func() { word.Store(1); WakeAll(word) })
	for word.Load() == 0 {
		Sleep(word, 0, time.Hour)
	}
}

// A collection needs the sleeper's processor, and its signal must not end the sleep.
func TestSleepOutlastsCollections(t *testing.T) {
	var word atomic.Uint32
	woken := make(chan bool)
	for range 2 {
		go func() { woken <- Sleep(&word, 0, time.Hour) }()
	}
	for range 20 {
		time.Sleep(100 * time.Microsecond)
		runtime.GC()
	}
	word.Store(1)
	WakeAll(&word)
	if first, second := <-woken, <-woken; !first || !second {
		t.Error("a sleep has run out")
	}
}
