// Package native finds the functions and source lines of compiled code in ELF files.
package native

import (
	"fmt"
	"strings"
)

// A Frame is one active function. Without debugging information, File names the
// executable or library, Line is 0, and Function has an offset.
type Frame struct {
	File     string
	Line     int
	Function string
}

// Mappings is the text of a process's /proc/PID/maps.
type Mappings string

// Frames returns the function that a return address lies in, after any that were
// inlined there. There is always one, which may be empty.
func (m Mappings) Frames(returnAddress uint64) []Frame {
	path, offset := m.fileAt(returnAddress - 1)
	if path == "" {
		return []Frame{{}}
	}
	return objectAt(path).frames(path, offset)
}

// fileAt returns the file that is mapped at an address, and the offset in it.
func (m Mappings) fileAt(address uint64) (path string, offset uint64) {
	for line := range strings.Lines(string(m)) {
		var start, end uint64
		var access string
		_, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &access, &offset)
		if slash := strings.IndexByte(line, '/'); err == nil && slash >= 0 && start <= address && address < end {
			return strings.TrimSuffix(line[slash:], "\n"), offset + address - start
		}
	}
	return "", 0
}

// shownFrames is enough to get out of a few libraries, and cuts a recursion short.
const shownFrames = 24

// Describe returns a line for each frame of a stack, from the innermost to main.
func (m Mappings) Describe(returnAddresses []uint64) (lines []string) {
	for _, address := range returnAddresses {
		for _, f := range m.Frames(address) {
			switch {
			case len(lines) == shownFrames:
				return append(lines, "and more")
			case f.Line > 0:
				lines = append(lines, fmt.Sprintf("in %s at %s:%d", f.Function, f.File, f.Line))
			case f.File != "":
				lines = append(lines, fmt.Sprintf("in %s of %s", f.Function, f.File))
			default:
				lines = append(lines, fmt.Sprintf("at %#x", address))
			}
			if name, _, _ := strings.Cut(f.Function, "+"); name == "main" {
				return lines
			}
		}
	}
	return lines
}
