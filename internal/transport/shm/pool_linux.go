package shm

// A pool lends the fragments of the process's mailbox to its peers. The fragment that came
// back last goes out first, so only as many are touched as were ever out at once.
type pool struct {
	mailbox mailbox
	classes [classes]poolClass
}

type poolClass struct {
	holders  []*peer  // by index, of the fragments used so far; nil if free
	free     []uint16 // indices among those
	reminded bool     // the holders have been, since the last change
}

// fairShare keeps readers that do not read from emptying a class: a peer may hold one
// fragment for every so many that are left.
const fairShare = 4

func (l *pool) mayLend(c class, to *peer) bool {
	pc := &l.classes[c]
	return int(to.held[c])*fairShare < classShapes[c].count-len(pc.holders)+len(pc.free)
}

func (l *pool) canLend(c class, to *peer) bool {
	if len(l.classes[c].free) == 0 || !l.mayLend(c, to) {
		l.collect()
	}
	return l.mayLend(c, to)
}

// lend returns the offset of a fragment.
func (l *pool) lend(c class, to *peer) (offset uint32, ok bool) {
	if !l.canLend(c, to) {
		return 0, false
	}
	pc := &l.classes[c]
	index := len(pc.holders)
	if last := len(pc.free) - 1; last >= 0 {
		index, pc.free = int(pc.free[last]), pc.free[:last]
	} else {
		pc.holders = append(pc.holders, nil)
	}
	pc.holders[index], pc.reminded = to, false
	if to.held[c]++; c != copyClass {
		to.lent++
	}
	return uint32(classStarts[c] + index*(lineSize+classShapes[c].body)), true
}

// collect frees the fragments that readers have returned.
func (l *pool) collect() {
	if l.mailbox.returned.Load() == 0 {
		return
	}
	for offset := uint32(l.mailbox.returned.Swap(0)); l.freeAt(offset); {
		offset = uint32(l.mailbox.fragmentAt(offset).older)
	}
}

// freeAt reports whether a fragment was out at the offset.
func (l *pool) freeAt(offset uint32) bool {
	for c := range class(classes) {
		if within := int(offset) - classStarts[c]; within >= 0 && int(offset) < classStarts[c+1] {
			size := lineSize + classShapes[c].body
			return within%size == 0 && l.free(c, within/size)
		}
	}
	return false
}

func (l *pool) free(c class, index int) bool {
	pc := &l.classes[c]
	if index >= len(pc.holders) || pc.holders[index] == nil {
		return false
	}
	holder := pc.holders[index]
	if holder.held[c]--; c != copyClass {
		holder.returned, holder.reminded = holder.returned+1, false
	}
	pc.holders[index], pc.free, pc.reminded = nil, append(pc.free, uint16(index)), false
	return true
}

// recover frees what a process held when it ended.
func (l *pool) recover(from *peer) {
	l.collect()
	for c := range class(classes) {
		for index := 0; from.held[c] > 0; index++ {
			if l.classes[c].holders[index] == from {
				l.free(c, index)
			}
		}
	}
}

// remind rings the peer that was refused a fragment, if it holds some, and else all who do. They
// may be computing, and whoever waits for the frames that are held back cannot know of them.
func (l *pool) remind(c class, refused *peer) {
	if refused.held[c] > 0 {
		refused.remind()
	} else if pc := &l.classes[c]; !pc.reminded {
		pc.reminded = true
		for _, holder := range pc.holders {
			holder.remind()
		}
	}
}

func (p *peer) remind() {
	if !p.reminded && p.cause == nil {
		p.reminded = true
		p.ring()
	}
}
