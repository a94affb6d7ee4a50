package hostfile

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// ReadFile reads the host file at path. See Parse.
func ReadFile(path string) ([]Host, error) { return readFile("host file", path, Parse) }

// ReadSequence returns the hosts of a host file as often as it names them, in its order.
func ReadSequence(path string) ([]Host, error) {
	return readFile("host file", path, func(name string, r io.Reader) (sequence []Host, _ error) {
		all, err := parseHostList(name, r, (*hostList).addLine)
		if err != nil {
			return nil, err
		}
		for _, i := range all.mentions {
			sequence = append(sequence, all.hosts[i])
		}
		return sequence, nil
	})
}

func readFile[T any](kind, path string, parse func(string, io.Reader) (T, error)) (none T, _ error) {
	f, err := os.Open(path)
	if err != nil {
		return none, fault.New(fault.Arg, "cannot read the %s: %w", kind, err)
	}
	defer f.Close()
	return parse(path, f)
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
	all, err := parseHostList(name, r, (*hostList).addLine)
	if err != nil {
		return nil, err
	}
	return all.result(), nil
}

func parseHostList(name string, r io.Reader, add func(*hostList, string) error) (*hostList, error) {
	all := new(hostList)
	err := eachLine("host file", name, r, func(_ int, line string) error { return add(all, line) })
	if err == nil && len(all.hosts) == 0 {
		err = fault.New(fault.Arg, "%s: the host file names no host", name)
	}
	return all, err
}

// eachLine calls use with each line that holds more than blanks and a comment, without those.
func eachLine(kind, name string, r io.Reader, use func(number int, line string) error) error {
	limited := &io.LimitedReader{R: r, N: MaxFileSize + 1}
	text, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return fault.New(fault.Arg, "cannot read the %s: %w", kind, err)
	}
	if limited.N == 0 {
		return fault.New(fault.Arg, "%s: a %s holds at most %d MiB", name, kind, MaxFileSize>>20)
	}
	number := 0
	for line := range strings.Lines(lineEnds.Replace(string(text))) {
		number++
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if err := use(number, line); err != nil {
			return fault.New(fault.Arg, "%s:%d: %w", name, number, err)
		}
	}
	return nil
}

// Files joined by cat keep the byte-order mark of each part.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "")

func (r *hostList) addLine(line string) error {
	words := splitWords(line)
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
