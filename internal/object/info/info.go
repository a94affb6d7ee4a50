// Package info holds the standard's info objects: hints as pairs of strings.
package info

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// The longest key and value in bytes. A key and its terminator fit the buffer
// that a C program passes to MPI_Info_get_nthkey.
const (
	MaxKey   = 255
	MaxValue = 1024
)

// Info keeps its keys in the order they were first set. It is safe for
// concurrent use. A nil *Info reads as empty.
type Info struct {
	mu     sync.Mutex
	keys   []string
	values map[string]string
}

// New returns an empty info.
func New() *Info { return &Info{} }

// FromMap returns an info with the given pairs, in order of key.
func FromMap(pairs map[string]string) (*Info, error) {
	in := New()
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if err := in.Set(key, pairs[key]); err != nil {
			return nil, err
		}
	}
	return in, nil
}

// CheckKey refuses a key that is empty or too long.
func CheckKey(key string) error {
	if key == "" || len(key) > MaxKey {
		return fault.New(fault.InfoKey, "an info key has 1 to %d bytes, but %.40q has %d", MaxKey, key, len(key))
	}
	return nil
}

// Set adds a pair, or replaces the key's value.
func (in *Info) Set(key, value string) error {
	if err := CheckKey(key); err != nil {
		return err
	}
	if len(value) > MaxValue {
		return fault.New(fault.InfoValue, "an info value has at most %d bytes, but that of %q has %d", MaxValue, key, len(value))
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.put(key, value)
	return nil
}

func (in *Info) put(key, value string) {
	if in.values == nil {
		in.values = map[string]string{}
	}
	if _, known := in.values[key]; !known {
		in.keys = append(in.keys, key)
	}
	in.values[key] = value
}

// Get returns a key's value, if it has one.
func (in *Info) Get(key string) (string, bool) {
	if in == nil {
		return "", false
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	value, ok := in.values[key]
	return value, ok
}

// Delete removes a key, which must be present.
func (in *Info) Delete(key string) error {
	if err := CheckKey(key); err != nil {
		return err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	i := slices.Index(in.keys, key)
	if i < 0 {
		return fault.New(fault.InfoNoKey, "the info has no key %q", key)
	}
	in.keys = slices.Delete(in.keys, i, i+1)
	delete(in.values, key)
	return nil
}

// Len returns the number of keys.
func (in *Info) Len() int {
	if in == nil {
		return 0
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.keys)
}

// Key returns the n-th key, counting from 0.
func (in *Info) Key(n int) (string, error) {
	if in == nil {
		in = New()
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if n < 0 || n >= len(in.keys) {
		return "", fault.New(fault.Arg, "there is no key number %d in an info of %d keys", n, len(in.keys))
	}
	return in.keys[n], nil
}

// Clone returns an independent copy, never nil.
func (in *Info) Clone() *Info {
	if in == nil {
		return New()
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	return &Info{keys: slices.Clone(in.keys), values: maps.Clone(in.values)}
}

// With returns a copy that has the pairs of newer too, in place of its own.
func (in *Info) With(newer *Info) *Info {
	in, newer = in.Clone(), newer.Clone()
	for _, key := range newer.keys {
		in.put(key, newer.values[key])
	}
	return in
}

// Map returns a copy of the pairs.
func (in *Info) Map() map[string]string { return in.Clone().values }

// Standard returns the pairs whose keys have the prefix that the standard reserves.
func (in *Info) Standard() *Info {
	all, kept := in.Clone(), New()
	for _, key := range all.keys {
		if strings.HasPrefix(key, "mpi_") {
			kept.put(key, all.values[key])
		}
	}
	return kept
}
