package file

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/fault"
	"github.com/navette-mpi/navette/internal/info"
)

const (
	defaultWindow      = 1 << 20 // stays in a core's cache between the exchange and the write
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
	window      int
	aggregators int
	permissions fs.FileMode
}

func (f *File) defaultHints() hints {
	return hints{window: defaultWindow, aggregators: min(f.comm.Size(), aggregatorsPerHost*f.hosts), permissions: 0o666}
}

// with returns h changed by the hints that it knows among those given.
func (h hints) with(given *info.Info, ranks int) (hints, error) {
	var refusal error
	read := func(key, wanted string, take func(string) bool) {
		if text, ok := given.Get(key); ok && !take(strings.TrimSpace(text)) {
			refusal = cmp.Or(refusal, fault.New(fault.InfoValue, "the hint %s is %q, and must be %s", key, text, wanted))
		}
	}
	count := func(to *int, limit int) func(string) bool {
		return func(text string) bool {
			value, err := strconv.ParseInt(text, 10, 64)
			*to = int(min(value, int64(limit)))
			return err == nil && value > 0
		}
	}
	read("cb_buffer_size", "a positive number of bytes", count(&h.window, maxWindow))
	read("cb_nodes", "a positive number of ranks", count(&h.aggregators, ranks))
	read("collective_buffering", "true, false or automatic", func(text string) bool {
		h.buffering = buffering(slices.Index(bufferingNames, strings.ToLower(text)))
		return h.buffering >= 0
	})
	read("file_perm", "permissions in octal, such as 0644", func(text string) bool {
		value, err := strconv.ParseUint(text, 8, 9)
		h.permissions = fs.FileMode(value)
		return err == nil
	})
	return h, refusal
}

func (h hints) terms() []term {
	return []term{
		{"hint collective_buffering", int64(h.buffering)}, {"hint cb_buffer_size", int64(h.window)}, {"hint cb_nodes", int64(h.aggregators)},
	}
}

func (f *File) hintsInForce() hints {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.hints
}

// Info returns the hints in force.
func (f *File) Info() map[string]string {
	h := f.hintsInForce()
	pairs := map[string]string{
		"collective_buffering": bufferingNames[h.buffering],
		"cb_buffer_size":       strconv.Itoa(h.window),
		"cb_nodes":             strconv.Itoa(h.aggregators),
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
		if err := f.agree(cmp.Or(refusal, err), changed.terms()...); err != nil {
			return err
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.hints = changed
		return nil
	})
}
