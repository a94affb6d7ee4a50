package hostfile

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/navette-mpi/navette/internal/fault"
)

// ReadFile reads the host file at path. See Parse.
func ReadFile(path string) ([]Host, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fault.New(fault.Arg, "cannot read the host file: %w", err)
	}
	defer f.Close()
	return Parse(path, f)
}

// Parse reads a host file in either syntax, which may be mixed:
//
//	n1 slots=4 max_slots=8   # Open MPI
//	n2:4 user=me             # Hydra
//	me@n[3-9] port=2222
//
// If any bare name is repeated, the file is taken to list slots, one a line,
// and every bare name counts one. Errors start with name and the line.
func Parse(name string, r io.Reader) ([]Host, error) {
	limited := &io.LimitedReader{R: r, N: MaxFileSize + 1}
	text, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return nil, fault.New(fault.Arg, "cannot read the host file: %w", err)
	}
	if limited.N == 0 {
		return nil, fault.New(fault.Arg, "%s: a host file holds at most %d MiB", name, MaxFileSize>>20)
	}
	var all roster
	number := 0
	for line := range strings.Lines(lineEnds.Replace(string(text))) {
		number++
		if err := all.addLine(line); err != nil {
			return nil, fault.New(fault.Arg, "%s:%d: %w", name, number, err)
		}
	}
	if len(all.hosts) == 0 {
		return nil, fault.New(fault.Arg, "%s: the host file names no host", name)
	}
	return all.result(), nil
}

// Files joined by cat keep the byte-order mark of each part.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "")

func (r *roster) addLine(line string) error {
	line, _, _ = strings.Cut(line, "#")
	words := splitWords(line)
	if len(words) == 0 {
		return nil
	}
	entry, err := parseEntry(words[0])
	if err != nil {
		return err
	}
	for _, word := range words[1:] {
		if err := entry.setOption(word); err != nil {
			return err
		}
	}
	return r.addEntry(entry)
}

// splitWords splits at blanks, but for those around the = or : of "slots = 4" and "n1: 4".
func splitWords(line string) []string {
	fields := strings.Fields(line)
	var words []string
	for start, end := 0, 1; start < len(fields); end++ {
		if end == len(fields) || !belongTogether(fields[end-1], fields[end]) {
			words = append(words, strings.Join(fields[start:end], ""))
			start = end
		}
	}
	return words
}

func belongTogether(left, right string) bool {
	endsAddress := strings.HasSuffix(left, "::")
	return !endsAddress && strings.ContainsAny(left[len(left)-1:]+right[:1], "=:")
}

func (h *Host) setOption(word string) error {
	key, value, found := strings.Cut(word, "=")
	if !found {
		return fmt.Errorf("unexpected %s after %s: put one host on a line, and write a count as slots=4 or %s:4", quote(word), h.Name, h.Name)
	}
	switch strings.ToLower(key) {
	case "slots", "slot", "cpu", "count":
		return setCount(&h.Slots, "the slot count", value, MaxSlots)
	case "max_slots", "max-slots":
		return setCount(&h.MaxSlots, "max_slots", value, MaxSlots)
	case "port":
		return setCount(&h.Port, "the port", value, math.MaxUint16)
	case "user", "username":
		return h.setUser(value)
	case "binding":
		return fmt.Errorf("a host file cannot set the binding: remove %s and pass --bind-to", quote(word))
	}
	return fmt.Errorf("unknown word %s: a host takes slots=, max_slots=, user= and port=", quote(word))
}

func setCount(field *int, what, text string, limit int) error {
	n, err := parseCount(what, text, limit)
	if err == nil && !agree(field, n) {
		return fmt.Errorf("%s is given twice, as %d and %d", what, *field, n)
	}
	return err
}
