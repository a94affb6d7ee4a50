package analyze

import "slices"

// A cancelled send upsets the pairing by order. It may never arrive, and if it does, its receiver records
// only that some message with that envelope left the queue. But the sends that stand are received in
// their order, so once all files are read, the receives of such an envelope are dealt out again.

// A fate is what pairing knows of a message beyond the Message.
type fate struct {
	envelope
	mismatched bool // it arrived with another size
	unclaimed  bool // it left the unexpected queue, and no receive has taken it
	empty      bool // what left the queue then had no data
}

var noSide = Side{Start: Never, Complete: Never, Notice: Never, Rank: None, Starter: None, Noticer: None}

func (m *Message) forgetArrival() {
	to := m.Receive.Rank
	m.Receive, m.Arrived, m.Depth = noSide, Never, 0
	m.Receive.Rank = to
}

func (l *loader) withdrawCancelled() {
	upset := map[envelope][]int32{}
	for i, f := range l.fates {
		if f.unclaimed || l.Messages[i].Cancelled {
			upset[f.envelope] = nil
		}
	}
	if len(upset) == 0 {
		return
	}
	for i, f := range l.fates {
		if ids, found := upset[f.envelope]; found {
			upset[f.envelope] = append(ids, int32(i))
		}
	}
	moved := map[int32]int32{}
	for _, ids := range upset {
		l.dealAgain(ids, moved)
	}
	for i, p := range l.Probes {
		if to, found := moved[p.Message]; found {
			l.Probes[i].Message = to
		}
	}
}

// dealAgain takes the messages of one envelope, and notes where their receives have moved.
func (l *loader) dealAgain(ids []int32, moved map[int32]int32) {
	var arrivals []int32
	standing, emptyDiscards := 0, 0
	for _, id := range ids {
		m, f := &l.Messages[id], &l.fates[id]
		if f.unclaimed && f.empty {
			emptyDiscards++
		} else if !f.unclaimed && m.Arrived != Never {
			arrivals = append(arrivals, id)
		}
		if m.Bytes == 0 && emptyDiscards > 0 { // its sender cannot show that
			m.Cancelled, emptyDiscards = true, emptyDiscards-1
		}
		if f.mismatched = false; !m.Cancelled {
			standing++
		}
	}
	before := make([]Message, len(arrivals))
	for i, id := range arrivals {
		// A send also ends with no data moved if its receive has refused it.
		if m := &l.Messages[id]; m.Cancelled && standing < len(arrivals) && m.Receive.Start != Never {
			m.Cancelled, standing = false, standing+1
		}
		before[i] = l.Messages[id]
	}
	for _, id := range ids {
		l.Messages[id].forgetArrival()
	}
	ids = slices.DeleteFunc(ids, func(id int32) bool { return l.Messages[id].Cancelled })
	for i, id := range ids[:min(len(ids), len(arrivals))] {
		m := &l.Messages[id]
		m.Receive, m.Arrived, m.Depth, moved[arrivals[i]] = before[i].Receive, before[i].Arrived, before[i].Depth, id
	}
}
