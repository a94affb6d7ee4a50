package analyze

import (
	"regexp"
	"strings"

	"github.com/navette-mpi/navette/internal/trace/format"
)

// A Role is what the calls of a site do, where its class leaves that open.
type Role uint8

// The roles. The tests, which return whether or not they find something, come in a row, and so do the accesses.
const (
	Plain        Role = iota
	RequestTest       // Test, Request_get_status and their kin
	ArrivalTest       // of a partition or a window's epoch, and Improbe
	ProbeTest         // Iprobe
	Put               // or an accumulate
	Get               // also an accumulate that only reads
	Fetch             // and change
	WindowFlush       // whatever completes accesses
	BlockedProbe      // Probe
	BufferedSend
	PersistentStart
	BufferFlush // also a detach
	BufferIflush
	BackgroundStart // of a collective that the library carries on with by itself
)

// IsTest reports whether a program can poll with such a call.
func (r Role) IsTest() bool { return r >= RequestTest && r <= ProbeTest }

// IsAccess reports whether such a call moves data to or from a window.
func (r Role) IsAccess() bool { return r >= Put && r <= Fetch }

// roles gives a site the first that fits its class and its bare name.
var roles = []struct {
	class format.Class
	name  *regexp.Regexp
	role  Role
}{
	{format.Test, regexp.MustCompile(`^cancel`), Plain},
	{format.Test, regexp.MustCompile(`iflush`), BufferIflush},
	{format.Test, regexp.MustCompile(`^iprobe`), ProbeTest},
	{format.Test, regexp.MustCompile(`^(improbe|parrived)`), ArrivalTest},
	{format.Test, regexp.MustCompile(``), RequestTest},
	{format.OneSided, regexp.MustCompile(`^(win)?test$`), ArrivalTest},
	{format.OneSided, regexp.MustCompile(`^r?getc?$|` + regexp.QuoteMeta(bare(format.NoOpSuffix))), Get},
	{format.OneSided, regexp.MustCompile(`fetch|compare|getaccumulate`), Fetch},
	{format.OneSided, regexp.MustCompile(`put|accumulate`), Put},
	{format.OneSided, regexp.MustCompile(`flush|unlock|complete|fence|free`), WindowFlush},
	{format.Receive, regexp.MustCompile(`^probe$`), BlockedProbe},
	{format.Send, regexp.MustCompile(`^bsend`), BufferedSend},
	{format.Start, regexp.MustCompile(`^ibsend`), BufferedSend},
	{format.Start, regexp.MustCompile(`^start`), PersistentStart},
	{format.Wait, regexp.MustCompile(`buffer`), BufferFlush},
	{format.FileAccess, regexp.MustCompile(`i(read|write).*all|begin`), BackgroundStart},
	{format.Other, regexp.MustCompile(`idup`), BackgroundStart},
}

var spelling = strings.NewReplacer("MPI_", "", "Win.", "", "File.", "", "_", "")

// bare spells a name of C and its twin in Go alike.
func bare(name string) string { return strings.ToLower(spelling.Replace(name)) }

func roleOf(s Site) Role {
	name := bare(s.Name)
	for _, r := range roles {
		if r.class == s.Class && r.name.MatchString(name) {
			return r.role
		}
	}
	return Plain
}

// RoleOf returns the role of a rank's call, which may be None.
func (t *Trace) RoleOf(rank, call int32) Role {
	if call == None {
		return Plain
	}
	return t.Roles[t.Ranks[rank].Calls[call].Site]
}

// markBuffered finds the sends that are copies. A persistent one does not show its mode,
// but no wait or test of the program is for the copy.
func (t *Trace) markBuffered() {
	for i := range t.Messages {
		m := &t.Messages[i]
		switch s := &m.Send; t.RoleOf(s.Rank, s.Starter) {
		case BufferedSend:
			m.Buffered = !m.Internal
		case PersistentStart:
			noticer := t.RoleOf(s.Rank, s.Noticer)
			m.Buffered = !m.Internal && !m.Synchronous &&
				(s.Noticer == None || noticer == PersistentStart || noticer == BufferedSend || noticer == BufferFlush)
		}
	}
}

// addQuickProbes finds the probes that did not block, by the receive that follows them.
func (t *Trace) addQuickProbes() {
	blocked := map[Probe]bool{}
	for _, p := range t.Probes {
		blocked[p] = true
	}
	for i := range t.Messages {
		m := &t.Messages[i]
		if p := (Probe{m.Receive.Starter - 1, int32(i)}); p.Call >= 0 && !m.Internal && !blocked[p] {
			role := t.RoleOf(m.Receive.Rank, p.Call)
			if (role == ProbeTest || role == BlockedProbe) && m.Arrived <= t.Ranks[m.Receive.Rank].Calls[p.Call].End {
				t.Probes = append(t.Probes, p)
			}
		}
	}
}
