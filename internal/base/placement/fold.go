package placement

import (
	"iter"
	"slices"
)

// Fold returns blocks that place the same processes as the given ones, which lie
// on one host each. Those that go round the same hosts again and again become one.
func Fold(blocks iter.Seq[Block]) []Block {
	f := folder{position: map[int]int{}}
	for b := range blocks {
		f.add(b)
	}
	f.flush()
	return f.folded
}

// A folder holds back a lap: like blocks on different hosts.
type folder struct {
	folded   []Block
	like     Block
	lap      []int       // the hosts
	position map[int]int // of each in lap
	repeated int         // blocks that have followed the first lap
}

func (f *folder) add(b Block) {
	at, seen := f.position[b.Host]
	switch {
	case b.Processes != f.like.Processes || b.RanksPerProcess != f.like.RanksPerProcess || b.Site != f.like.Site || b.Program != f.like.Program:
		f.flush()
	case f.repeated > 0 && b.Host == f.lap[f.repeated%len(f.lap)]:
		f.repeated++
		return
	case f.repeated > 0:
		f.flush()
	case seen:
		f.release(at)
		f.repeated = 1
		return
	}
	f.like, f.position[b.Host], f.lap = b, len(f.lap), append(f.lap, b.Host)
}

// release passes on the first blocks of the lap as they came.
func (f *folder) release(count int) {
	for _, host := range f.lap[:count] {
		delete(f.position, host)
		f.like.Host = host
		f.folded = append(f.folded, f.like)
	}
	f.lap = f.lap[count:]
}

func (f *folder) flush() {
	if f.repeated == 0 {
		f.release(len(f.lap))
		return
	}
	b := f.like
	b.Host, b.Lap, b.Each, b.Processes = f.lap[0], slices.Clone(f.lap), b.Processes, b.Processes*(len(f.lap)+f.repeated)
	f.folded, f.lap, f.position, f.repeated = append(f.folded, b), nil, map[int]int{}, 0
}
