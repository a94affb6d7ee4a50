package attribute

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Error(err)
	}
}

func TestValuesAreDeletedWhenReplacedAndThenNewestFirst(t *testing.T) {
	var s Set
	var deleted []any
	record := func(_, value any) error { deleted = append(deleted, value); return nil }
	a, b := NewKey(Comm, nil, record), NewKey(Comm, nil, record)
	must(t, s.Put(nil, a, 1), s.Put(nil, b, 2), s.Put(nil, a, 3), s.Clear(nil), s.Delete(nil, a))
	if !slices.Equal(deleted, []any{1, 3, 2}) {
		t.Errorf("deleted %v", deleted)
	}
}

func TestACallbackThatFailsKeepsItsValue(t *testing.T) {
	var s Set
	refusal := errors.New("still in use")
	key := NewKey(Comm, func(_, _ any) (any, bool, error) { return nil, false, refusal }, func(_, _ any) error { return refusal })
	must(t, s.Put(nil, key, 1))
	for _, err := range []error{s.Put(nil, key, 2), s.Delete(nil, key), s.Clear(nil), s.CopyTo(new(Set), nil)} {
		if value, _ := s.Get(key); !errors.Is(err, refusal) || value != 1 {
			t.Errorf("error %v, value %v", err, value)
		}
	}
}

func TestCallbacksMayUseTheSet(t *testing.T) {
	var s Set
	calls := 0
	var keys []*Key
	for range 3 {
		keys = append(keys, NewKey(Comm, nil, func(owner, _ any) error {
			calls++
			return errors.Join(s.Delete(owner, keys[0]), s.Delete(owner, keys[2]))
		}))
		must(t, s.Put(nil, keys[len(keys)-1], 0))
	}
	must(t, s.Clear(nil))
	if calls != 3 || len(s.entries) != 0 {
		t.Errorf("%d callbacks for 3 values, %d left", calls, len(s.entries))
	}
}

func TestDuplicatesInheritWhatTheKeyAllows(t *testing.T) {
	var s, duplicate Set
	evenOnly := func(owner, value any) (any, bool, error) {
		return value.(int) + owner.(int), value.(int)%2 == 0, nil
	}
	keys := []*Key{NewKey(Datatype, evenOnly, nil), NewKey(Datatype, evenOnly, nil), NewKey(Datatype, nil, nil)}
	for i, key := range keys {
		must(t, s.Put(nil, key, i))
	}
	must(t, s.CopyTo(&duplicate, 100))
	for i, want := range []any{100, nil, nil} {
		if got, ok := duplicate.Get(keys[i]); got != want || ok != (want != nil) {
			t.Errorf("key %d: %v, want %v", i, got, want)
		}
	}
}

func TestEveryValueIsDeletedOnceAmongGoroutines(t *testing.T) {
	var s Set
	var deleted atomic.Int32
	key := NewKey(Comm, nil, func(_, _ any) error { deleted.Add(1); return nil })
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for i := range 200 {
				must(t, s.Put(nil, key, i))
			}
		})
	}
	wg.Wait()
	if deleted.Load() != 8*200-1 || len(s.entries) != 1 {
		t.Errorf("%d deleted, %d left", deleted.Load(), len(s.entries))
	}
}

func TestKeysAreForOneKind(t *testing.T) {
	for _, key := range []*Key{nil, NewKey(Window, nil, nil)} {
		if err := key.Check(Comm); !errors.Is(err, fault.Keyval) {
			t.Errorf("%v: %v", key, err)
		}
	}
}
