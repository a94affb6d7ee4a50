package match

import (
	"math/rand/v2"
	"slices"
	"testing"
)

type item struct{ entry Entry[item] }

func newItem(key Key) *item {
	it := new(item)
	it.entry.Key, it.entry.Owner = key, it
	return it
}

// matches is the standard's rule, written apart from the code under test.
func matches(receive, message Key) bool {
	if receive.Source == AnySource {
		receive.Source = message.Source
	}
	if receive.Tag == AnyTag {
		receive.Tag = message.Tag
	}
	return receive == message
}

// takeFirst is the plain list that the queues are compared with.
func takeFirst(list *[]*item, wanted func(*item) bool) *item {
	i := slices.IndexFunc(*list, wanted)
	if i < 0 {
		return nil
	}
	it := (*list)[i]
	*list = slices.Delete(*list, i, i+1)
	return it
}

func TestQueuesAgreeWithPlainLists(t *testing.T) {
	deepest := 0
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		tags, wildcards := 1+random.Int32N(60), random.IntN(12)
		var (
			posted             Posted[item]
			unexpected         Unexpected[item]
			receives, messages []*item
			receiveShare       int
		)
		for step := range 2000 {
			if step%250 == 0 {
				receiveShare = random.IntN(101) // so that each queue grows deep and drains
			}
			key := Key{random.Uint64N(2), random.Int32N(4), random.Int32N(tags)}
			var got, want *item
			switch {
			case random.IntN(20) == 0 && len(receives) > 0:
				cancelled := receives[random.IntN(len(receives))]
				posted.Remove(&takeFirst(&receives, func(it *item) bool { return it == cancelled }).entry)
			case random.IntN(100) < receiveShare:
				if random.IntN(40) < wildcards {
					key.Source = AnySource
				}
				if random.IntN(40) < wildcards {
					key.Tag = AnyTag
				}
				want = takeFirst(&messages, func(it *item) bool { return matches(key, it.entry.Key) })
				if got = unexpected.Find(key); got != nil {
					unexpected.Remove(&got.entry)
				} else {
					receives = append(receives, newItem(key))
					posted.Add(&receives[len(receives)-1].entry)
				}
			default:
				want = takeFirst(&receives, func(it *item) bool { return matches(it.entry.Key, key) })
				if got = posted.Take(key); got == nil {
					messages = append(messages, newItem(key))
					unexpected.Add(&messages[len(messages)-1].entry)
				}
			}
			if got != want {
				t.Fatalf("seed %d, step %d: %+v matched %v, want %v", seed, step, key, got, want)
			}
			deepest = max(deepest, min(posted.Len(), unexpected.Len()))
		}
		if !slices.Equal(slices.Collect(posted.All()), receives) || !slices.Equal(slices.Collect(unexpected.All()), messages) {
			t.Fatalf("seed %d: the queues do not hold what the lists do", seed)
		}
	}
	if deepest <= 2*scanLimit {
		t.Errorf("the queues reached a depth of only %d together, which does not test the bins", deepest)
	}
}

func TestConsecutiveKeysSpreadOverTheTable(t *testing.T) {
	const depth = 1 << 14
	for name, key := range map[string]func(i int32) Key{
		"tags":     func(i int32) Key { return Key{7, 1, i} },
		"sources":  func(i int32) Key { return Key{7, i, 1} },
		"contexts": func(i int32) Key { return Key{uint64(i), 1, 1} },
		"strides":  func(i int32) Key { return Key{7, i % 128, i / 128 << 16} },
	} {
		var b bins[item]
		for i := range int32(depth) {
			b.add(&newItem(key(i)).entry, 0)
		}
		probes := 0
		for i := range int32(depth) {
			for e := b.buckets[int(key(i).hash())&(len(b.buckets)-1)]; e != nil; e = e.exact.chain {
				probes++
			}
		}
		if probes > 3*depth {
			t.Errorf("%s: %d probes for %d keys", name, probes, depth)
		}
	}
}
