package engine

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A desk is a long list of receives, whose tags are the order in which they were posted.
type desk struct {
	first, second *Rank
	requests      []*Request
	posted, looks int
}

func newDesk(t *testing.T, processes, length int) *desk {
	d := &desk{requests: make([]*Request, length)}
	d.first, d.second = startPair(t, processes)
	for i := range length {
		d.post(i)
	}
	return d
}

func (d *desk) post(i int) {
	d.requests[i] = d.second.Irecv(fromFirst(d.first, 0, d.posted), nil)
	d.posted++
}

func (d *desk) send(t *testing.T, tag int) {
	if err := d.first.Send(fromFirst(d.second, 0, tag)); err != nil {
		t.Error(err)
	}
}

func (d *desk) pick(wait, some bool) (found []int, active bool) {
	at := func(i int) *Request {
		d.looks++
		return d.requests[i]
	}
	return d.second.process.Pick(List{Address: 1, Len: len(d.requests), At: at}, wait, nil, some)
}

func TestDrainingALongListLooksAtEachEntryAFewTimes(t *testing.T) {
	const length = 4096
	for _, c := range []struct{ wait, some, repost bool }{{true, false, false}, {false, true, false}, {true, true, true}, {false, false, true}} {
		d := newDesk(t, 1, length)
		for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(length) {
			d.send(t, i)
			if found, _ := d.pick(c.wait, c.some); !slices.Equal(found, []int{i}) {
				t.Fatalf("%+v: found %v, want %d", c, found, i)
			}
			if d.requests[i] = nil; c.repost {
				d.post(i)
			}
		}
		if d.looks > 8*length {
			t.Errorf("%+v: %d looks at %d requests", c, d.looks, length)
		}
		if found, active := d.pick(false, c.some); len(found) > 0 || active != c.repost {
			t.Errorf("%+v: at the end it finds %v, and active is %v", c, found, active)
		}
	}
}

func TestALongListMayChangeBetweenCalls(t *testing.T) {
	const length, messages = 300, 1500
	for seed := range uint64(4) {
		random, d := rand.New(rand.NewPCG(seed, 0)), newDesk(t, 1+int(seed%2), length)
		unsent, seen := random.Perm(length), map[int]bool{}
		for len(unsent) > 0 {
			tag := unsent[0]
			unsent = unsent[1:]
			sent := make(chan struct{})
			go func() { d.send(t, tag); close(sent) }()
			random.Shuffle(random.IntN(length), func(i, j int) { d.requests[i], d.requests[j] = d.requests[j], d.requests[i] })
			var found []int
			for len(found) == 0 {
				found, _ = d.pick(random.IntN(2) == 0, random.IntN(2) == 0)
			}
			if s, _ := d.requests[found[0]].Result(); len(found) != 1 || s.Tag != tag {
				t.Fatalf("seed %d: found %v with tag %d, want %d", seed, found, s.Tag, tag)
			}
			<-sent
			d.requests[found[0]], seen[tag] = nil, true
			if d.posted < messages {
				unsent = slices.Insert(unsent, random.IntN(len(unsent)+1), d.posted)
				d.post(slices.Index(d.requests, nil))
			}
		}
		if _, active := d.pick(true, false); active || len(seen) != messages {
			t.Errorf("seed %d: %d of %d messages, and active is %v", seed, len(seen), messages, active)
		}
	}
}

func TestARequestInManyListsHasOneTap(t *testing.T) {
	d := newDesk(t, 1, 2*ShortList)
	for address := range uintptr(50) {
		d.second.process.Pick(List{Address: address, Len: len(d.requests), At: func(i int) *Request { return d.requests[i] }}, false, nil, true)
	}
	if taps, lists := len(d.requests[0].op.watchers), len(d.second.process.waitSets); taps != 1 || lists > keptWaitSets+2 {
		t.Errorf("%d taps, and %d lists remembered", taps, lists)
	}
}
