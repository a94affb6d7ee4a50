package tcp

import "sync"

// A thread that sends a frame can write it without the host's lock. The rail is then
// that thread's: others only add to the next batch, which it writes when it is back.

// unlockedWrite is a rail's part.
type unlockedWrite struct {
	writingUnlocked bool
	inKernel        sync.RWMutex // keeps the socket open, and the packets from replay
	ownVector       [][]byte
	written         int
	writeErr        error
}

// SendUnlocking implements transport.UnlockingLink.
func (l *link) SendUnlocking(header, body []byte) {
	if l.use(); !l.channel.Lost() {
		l.channel.Send(header, body)
		l.flushInStreak(len(body) < borrowFrom)
	}
}

// flushUnlocking is flushFrames. It serves other threads' frames for a few rounds only, and then shuts them out.
func (l *link) flushUnlocking() {
	for round := 0; round < roundsPerPoll && !l.channel.Lost() && len(l.rails) > 0 && l.rails[0].writeUnlocking(); round++ {
	}
	l.flushFrames()
}

func (r *rail) writeUnlocking() bool {
	t := r.link.transport
	if r.blocked || r.broken != nil || t.encrypts || r.stream.Writing() || !r.beginWrite() {
		return false
	}
	t.host.Unlock()
	r.writeInKernel()
	t.host.Lock()
	return r.endWrite()
}

// beginWrite reports whether there is anything to write. If so, the next two must follow.
func (r *rail) beginWrite() bool {
	if r.writingUnlocked {
		return false
	}
	if r.ownVector = r.stream.Output(r.ownVector[:0], false); len(r.ownVector) == 0 {
		return false
	}
	r.writingUnlocked, r.link.missedPoll = true, false
	r.inKernel.RLock()
	return true
}

// writeInKernel needs no lock.
func (r *rail) writeInKernel() {
	r.written, r.writeErr = r.socket.Write(r.ownVector)
	r.inKernel.RUnlock()
}

func (r *rail) endWrite() bool {
	l := r.link
	r.writingUnlocked = false
	clear(r.ownVector)
	if r.socket == nil { // so its packets wait for another rail, or for none
		return false
	}
	if l.missedPoll {
		l.needPoll() // which could neither write pieces nor collect these batches
	}
	return r.wrote(r.written, r.writeErr)
}

// mayRepeat reports whether Poll may take another round of reads or writes on one link.
func (t *Transport) mayRepeat(round int) bool {
	return round == 0 || round < roundsPerPoll && (t.threads == nil || !t.threads.LockWanted())
}
