// Package attribute caches values on communicators, datatypes and windows,
// under keys that say what happens when the object is duplicated or freed.
package attribute

import (
	"slices"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// Kind is the kind of object that a key is for.
type Kind string

// The kinds.
const (
	Comm     Kind = "communicator"
	Datatype Kind = "datatype"
	Window   Kind = "window"
)

// CopyFunc gives the value that a duplicate of owner inherits, if any.
type CopyFunc func(owner, value any) (copied any, inherit bool, err error)

// DeleteFunc is told that owner is about to lose a value. An error keeps it.
type DeleteFunc func(owner, value any) error

// Key names an attribute. It lives as long as a value is stored under it.
type Key struct {
	kind     Kind
	onCopy   CopyFunc
	onDelete DeleteFunc
}

// NewKey returns a new key. With a nil onCopy, duplicates inherit nothing.
// onDelete may be nil too. Callbacks run under no lock and may use the owner.
func NewKey(kind Kind, onCopy CopyFunc, onDelete DeleteFunc) *Key {
	return &Key{kind, onCopy, onDelete}
}

// Check refuses a key that is nil or meant for another kind of object.
func (k *Key) Check(kind Kind) error {
	if k == nil {
		return fault.New(fault.Keyval, "the attribute key is null")
	}
	if k.kind != kind {
		return fault.New(fault.Keyval, "the attribute key is for a %s, not a %s", k.kind, kind)
	}
	return nil
}

// Set is the attributes of one object. The zero value is empty, and it is safe
// for concurrent use. Errors from callbacks are returned unchanged.
type Set struct {
	mu      sync.Mutex
	entries []*entry // oldest first
}

type entry struct {
	key     *Key
	value   any
	leaving bool // its delete callback is running
}

// Get returns the value under a key, if there is one.
func (s *Set) Get(key *Key) (any, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range slices.Backward(s.entries) {
		if e.key == key {
			return e.value, true
		}
	}
	return nil, false
}

// Put stores a value, after deleting the one that the key had.
func (s *Set) Put(owner any, key *Key, value any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.remove(owner, key); err != nil {
		return err
	}
	s.entries = append(s.entries, &entry{key: key, value: value})
	return nil
}

// Delete removes the value under a key, if there is one.
func (s *Set) Delete(owner any, key *Key) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.remove(owner, key)
}

// Clear deletes every value, newest first, and stops at the first that refuses.
func (s *Set) Clear(owner any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.remove(owner, nil)
}

// remove deletes the values under key, or under any key if it is nil. It
// searches afresh after each callback, which may have changed the set.
func (s *Set) remove(owner any, key *Key) error {
	for e := s.newest(key); e != nil; e = s.newest(key) {
		if err := s.announce(owner, e); err != nil {
			return err
		}
		s.entries = slices.DeleteFunc(s.entries, func(other *entry) bool { return other == e })
	}
	return nil
}

func (s *Set) newest(key *Key) *entry {
	for _, e := range slices.Backward(s.entries) {
		if !e.leaving && (key == nil || e.key == key) {
			return e
		}
	}
	return nil
}

// announce runs an entry's delete callback with the lock released.
func (s *Set) announce(owner any, e *entry) error {
	if e.key.onDelete == nil {
		return nil
	}
	e.leaving = true
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		e.leaving = false
	}()
	return e.key.onDelete(owner, e.value)
}

// CopyTo gives the empty set of a duplicate what each key's callback lets it
// inherit. After an error the caller clears the duplicate.
func (s *Set) CopyTo(duplicate *Set, owner any) error {
	s.mu.Lock()
	entries := slices.Clone(s.entries)
	s.mu.Unlock()
	for _, e := range entries {
		if e.key.onCopy == nil {
			continue
		}
		value, inherit, err := e.key.onCopy(owner, e.value)
		if err != nil {
			return err
		}
		if inherit {
			duplicate.entries = append(duplicate.entries, &entry{key: e.key, value: value})
		}
	}
	return nil
}
