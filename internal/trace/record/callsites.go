package record

import (
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// regionKind is the kind that no call has.
const regionKind hook.Kind = 0

// maxSites bounds the memory of a program that makes up names for its regions.
// Later ones are all called otherRegions.
const (
	maxSites     = 1 << 16
	otherRegions = "(other regions)"
)

type siteKey struct {
	name string
	pc   source.PC
	noOp bool
}

type site struct {
	siteKey
	id format.SiteID
}

// sites numbers the places of a program's calls and regions.
type sites struct {
	recent [1024]atomic.Pointer[site] // by address
	mu     sync.Mutex
	all    map[siteKey]*site
}

func (s *sites) find(w *format.Writer, k siteKey, kind hook.Kind) *site {
	slot := &s.recent[k.pc%source.PC(len(s.recent))]
	found := slot.Load()
	if found == nil || found.siteKey != k {
		found = s.define(w, k, kind)
		slot.Store(found)
	}
	return found
}

func (s *sites) define(w *format.Writer, k siteKey, kind hook.Kind) *site {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all[k] == nil && kind == regionKind && len(s.all) >= maxSites {
		k.name = otherRegions
	}
	if s.all[k] == nil {
		if s.all == nil {
			s.all = map[siteKey]*site{}
		}
		place := source.Locate(k.pc)
		if place.Line == 0 {
			place.File = place.String()
		}
		name := k.name
		if k.noOp {
			name += format.NoOpSuffix
		}
		s.all[k] = &site{k, w.Define(format.Site{
			Name: name, Class: classOf(kind, k.name), File: place.File, Line: place.Line, Function: place.Function,
		})}
	}
	return s.all[k]
}

var (
	persistentForm = regexp.MustCompile(`(Init|_init|_init_c)$`)
	doesNotWait    = regexp.MustCompile(`^(Test|Cancel|Request_get_status|Parrived)|iflush`)
)

// classOf goes by the standard's names: a call that returns a request starts with I.
func classOf(kind hook.Kind, name string) format.Class {
	name = strings.TrimPrefix(name, "MPI_")
	either := func(blocking, immediate format.Class) format.Class {
		if strings.HasPrefix(name, "I") {
			return immediate
		}
		return blocking
	}
	switch {
	case kind == regionKind:
		return format.Region
	case kind == hook.Send:
		return either(format.Send, format.Start)
	case kind == hook.Receive, kind == hook.Exchange:
		return either(format.Receive, format.Start)
	case kind == hook.Probe:
		return either(format.Receive, format.Test)
	case kind == hook.Start:
		return format.Start
	case kind == hook.Completion && doesNotWait.MatchString(name):
		return format.Test
	case kind == hook.Completion:
		return format.Wait
	case kind == hook.Collective && !persistentForm.MatchString(name):
		return either(format.Collective, format.CollectiveStart)
	case kind == hook.Constructor && strings.Contains(strings.ToLower(name), "split"):
		return format.Collective
	case kind == hook.OneSided:
		return format.OneSided
	case kind == hook.File:
		return format.FileAccess
	}
	return format.Other
}
