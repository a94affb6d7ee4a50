package mpiio

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/info"
)

const (
	defaultWindow      = 1 << 20 // stays in a core's cache between the exchange and the write
	maxDefaultWindow   = 16 << 20
	maxWindow          = 1 << 29
	aggregatorsPerHost = 4
)

// buffering says when collective calls go through aggregators.
type buffering int

const (
	automatic buffering = iota
	always
	never
)

var bufferingNames = []string{automatic: "automatic", always: "true", never: "false"}

type hints struct {
	buffering   buffering
	aggregators int
	window      int // 0 to follow the stripe
	stripe      int // 0 for the file system's
	permissions fs.FileMode
}

func (f *File) defaultHints() hints {
	return hints{aggregators: min(f.comm.Size(), aggregatorsPerHost*f.hosts), permissions: 0o666}
}

// with returns h changed by the hints that it knows among those given.
func (h hints) with(given *info.Info, ranks int) (hints, error) {
	var refusal error
	read := func(key, wanted string, take func(string) bool) {
		if text, ok := given.Get(key); ok && !take(strings.TrimSpace(text)) {
			refusal = cmp.Or(refusal, fault.Breach(fault.New(fault.InfoValue, "the hint %s is %q, and must be %s", key, text, wanted)))
		}
	}
	count := func(to *int, limit int) func(string) bool {
		return func(text string) bool {
			value, err := strconv.ParseInt(text, 10, 64)
			return keepIf(err == nil && value > 0, to, int(min(value, int64(limit))))
		}
	}
	read("cb_buffer_size", "a positive number of bytes", count(&h.window, maxWindow))
	read("cb_nodes", "a positive number of ranks", count(&h.aggregators, ranks))
	read("striping_unit", "a number of bytes", func(text string) bool {
		count(&h.stripe, maxWindow)(text)
		return true // it may be meant for a file system, to which 0 and -1 mean something
	})
	read("collective_buffering", "true, false or automatic", func(text string) bool {
		choice := slices.Index(bufferingNames, strings.ToLower(text))
		return keepIf(choice >= 0, &h.buffering, buffering(choice))
	})
	read("file_perm", "permissions in octal, such as 0644", func(text string) bool {
		value, err := strconv.ParseUint(text, 8, 9)
		return keepIf(err == nil, &h.permissions, fs.FileMode(value))
	})
	return h, refusal
}

func keepIf[T any](valid bool, to *T, value T) bool {
	if valid {
		*to = value
	}
	return valid
}

// arguments are settled in h.
func (h *hints) arguments() []argument {
	return []argument{
		hintArgument("collective_buffering", &h.buffering), hintArgument("cb_buffer_size", &h.window),
		hintArgument("cb_nodes", &h.aggregators), hintArgument("striping_unit", &h.stripe),
	}
}

func hintArgument[T ~int](key string, value *T) argument {
	return argument{"hint " + key, int64(*value), func(least int64) { *value = T(least) }}
}

// on returns h with no figure left open, for a file with some stripe.
func (h hints) on(stripe int) hints {
	if h.stripe = cmp.Or(h.stripe, stripe); h.window == 0 {
		h.window = min((defaultWindow+h.stripe-1)/h.stripe*h.stripe, maxDefaultWindow)
	}
	return h
}

func (f *File) hintsInForce() hints {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.hints
}

// Info returns the hints in force.
func (f *File) Info() map[string]string {
	h := f.hintsInForce().on(f.stripe)
	pairs := map[string]string{
		"collective_buffering": bufferingNames[h.buffering],
		"cb_buffer_size":       strconv.Itoa(h.window),
		"cb_nodes":             strconv.Itoa(h.aggregators),
		"striping_unit":        strconv.Itoa(h.stripe),
	}
	if len(f.name) < info.MaxValue {
		pairs["filename"] = f.name
	}
	return pairs
}

// SetInfo replaces the values of some hints. It is collective. Refusal is as in Spec.
func (f *File) SetInfo(given *info.Info, refusal error) error {
	return f.collectively(func() error {
		changed, err := f.hintsInForce().with(given, f.comm.Size())
		if err := f.agree(cmp.Or(refusal, err), changed.arguments()...); err != nil {
			return err
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.hints = changed
		return nil
	})
}
