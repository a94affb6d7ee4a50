package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// Content is the size and type signature of a buffer.
type Content struct {
	Bytes     int
	Count     int                // of elements
	Stretches []datatype.Stretch // of one element, or its beginning
	Whole     bool
}

const (
	// mostRuns is how much of an element is described.
	mostRuns = 32
	// mostCompared bounds the stretches compared in arrays of mixed elements.
	mostCompared = 1 << 10
)

// ContentOf describes a buffer.
func ContentOf(b datatype.Buffer) Content {
	if b.Type == nil {
		return Content{}
	}
	c := Content{Bytes: b.Size(), Count: b.Count}
	c.Stretches, c.Whole = b.Type.Signature(mostRuns)
	if len(c.Stretches) == 1 && c.Whole {
		if c.Stretches[0].Kind == datatype.Uint8 && source.Foreign == nil { // what Go packs is a []byte
			c.Stretches[0].Kind = datatype.Raw
		}
		c.Stretches[0].Bytes = c.Bytes
	}
	return c
}

// A reader walks through a signature.
type reader struct {
	Content
	at, used int
}

func (r *reader) current() (s datatype.Stretch, known bool) {
	if r.at == len(r.Stretches) && r.Whole {
		r.at = 0
	}
	if r.at == len(r.Stretches) {
		return s, false
	}
	s = r.Stretches[r.at]
	s.Bytes -= r.used
	return s, true
}

func (r *reader) skip(bytes int) {
	if r.used += bytes; r.used == r.Stretches[r.at].Bytes {
		r.at, r.used = r.at+1, 0
	}
}

// clashes reports whether the types differ within the shorter of the two. Raw bytes match any type.
func (c Content) clashes(other Content) bool {
	a, b := reader{Content: c}, reader{Content: other}
	for left, compared := min(c.Bytes, other.Bytes), 0; left > 0 && compared < mostCompared; compared++ {
		x, knownX := a.current()
		y, knownY := b.current()
		if !knownX || !knownY {
			break
		}
		if x.Kind.OnWire() != y.Kind.OnWire() && x.Kind != datatype.Raw && y.Kind != datatype.Raw {
			return true
		}
		step := min(x.Bytes, y.Bytes)
		a.skip(step)
		b.skip(step)
		left -= step
	}
	return false
}

func (c Content) valid() bool {
	return !slices.ContainsFunc(c.Stretches, func(s datatype.Stretch) bool { return s.Kind < datatype.Raw || s.Kind >= datatype.Kinds || s.Bytes < 0 })
}

// String gives "3 float64" or "2 of {1 int32, 1 float64}".
func (c Content) String() string {
	const shown = 6
	if c.Bytes == 0 || !c.valid() || len(c.Stretches) == 1 && c.Stretches[0].Kind == datatype.Raw {
		return fmt.Sprint(c.Bytes, " bytes")
	}
	var parts []string
	for _, s := range c.Stretches[:min(len(c.Stretches), shown)] {
		parts = append(parts, fmt.Sprint(s.Bytes/s.Kind.Type().Size(), " ", fault.Spell(s.Kind.String())))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	if len(c.Stretches) > shown {
		parts = append(parts, "...")
	}
	return fmt.Sprintf("%d of {%s}", c.Count, strings.Join(parts, ", "))
}
