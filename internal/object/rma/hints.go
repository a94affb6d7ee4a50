package rma

import (
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/info"
)

const (
	noLocksHint   = "no_locks"
	apartHint     = "alloc_shared_noncontig"
	alignmentHint = "mpi_minimum_memory_alignment"
)

// A hint is one of the standard's promises about the use of a window. Only
// no_locks changes anything: it makes a lock a breach.
type hint struct {
	key, initial string
	valid        func(value string) bool
}

var hints = []hint{
	{noLocksHint, "false", oneOf("true", "false")},
	{"accumulate_ordering", "rar,raw,war,waw", isOrdering},
	{"accumulate_ops", "same_op_no_op", oneOf("same_op", "same_op_no_op")},
	{"mpi_accumulate_granularity", "0", func(value string) bool {
		_, err := strconv.ParseUint(value, 10, 63)
		return err == nil
	}},
	{"same_size", "false", oneOf("true", "false")},
	{"same_disp_unit", "false", oneOf("true", "false")},
	{apartHint, "false", oneOf()},
	{"mpi_memory_alloc_kinds", "mpi,system", oneOf()},
}

func oneOf(values ...string) func(string) bool {
	return func(value string) bool { return slices.Contains(values, value) }
}

func isOrdering(value string) bool {
	unknown := func(part string) bool { return !oneOf("rar", "raw", "war", "waw")(strings.TrimSpace(part)) }
	return value == "none" || !slices.ContainsFunc(strings.Split(value, ","), unknown)
}

func valueOf(given *info.Info, key string) string {
	value, _ := given.Get(key)
	return strings.TrimSpace(value)
}

// Info returns the hints in force.
func (w *Window) Info() *info.Info {
	all := info.New()
	for _, h := range hints {
		_ = all.Set(h.key, h.initial) // neither is too long
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return all.With(w.hints)
}

// SetInfo replaces the values of some hints. It ignores unknown keys and values.
func (w *Window) SetInfo(given *info.Info) error {
	if err := w.usable(); err != nil || given.Len() == 0 {
		return err
	}
	known := info.New()
	for _, h := range hints {
		if value := valueOf(given, h.key); h.valid(value) {
			_ = known.Set(h.key, value) // it comes from an info
		}
	}
	w.keepHints(known)
	return nil
}

func (w *Window) keepHints(newer *info.Info) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hints = w.hints.With(newer)
	w.noLocks = valueOf(w.hints, noLocksHint) == "true"
}

// allocHints is what hints say about allocated memory.
type allocHints struct {
	apart     bool // the ranks' parts need not touch
	alignment int
}

const (
	cacheLine    = 64
	maxAlignment = 1 << 30
)

// alignmentOf returns 0 unless a valid one is given.
func alignmentOf(given *info.Info) int {
	wanted, err := strconv.Atoi(valueOf(given, alignmentHint))
	if err != nil || wanted <= 0 || wanted > maxAlignment || wanted&(wanted-1) != 0 {
		return 0
	}
	return wanted
}

func allocHintsOf(given *info.Info) (allocHints, error) {
	p := allocHints{valueOf(given, apartHint) == "true", cacheLine}
	if text := valueOf(given, alignmentHint); text != "" {
		wanted := alignmentOf(given)
		if wanted == 0 {
			return p, fault.Breach(fault.New(fault.InfoValue, "%s is %q, not a power of two up to %d", alignmentHint, text, maxAlignment))
		}
		p.alignment = max(p.alignment, wanted)
	}
	return p, nil
}

// keepAllocHints records those hints for Info. They cannot change later.
func (w *Window) keepAllocHints(given *info.Info) {
	if w.flavor != Allocated && w.flavor != Shared || given.Len() == 0 {
		return
	}
	kept, aligned := info.New(), alignmentOf(given) != 0
	for _, key := range []string{apartHint, alignmentHint} {
		if value := valueOf(given, key); value == "true" || value != "" && key == alignmentHint && aligned {
			_ = kept.Set(key, value) // it comes from an info
		}
	}
	w.keepHints(kept)
}
