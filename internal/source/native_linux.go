//go:build cgo

package source

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"os"
	"strings"
	"sync"
)

// An object is what an executable or library says about its code. Any part may be missing.
type object struct {
	segments []elf.ProgHeader
	symbols  []elf.Symbol
	debug    *dwarf.Data
}

var objects = struct {
	sync.Mutex
	byPath map[string]*object
}{byPath: map[string]*object{}}

func nativePlace(address uint64) Place {
	path, offset := mappingOf(address)
	if path == "" {
		return Place{}
	}
	objects.Lock()
	defer objects.Unlock()
	if objects.byPath[path] == nil {
		objects.byPath[path] = readObject(path)
	}
	return objects.byPath[path].place(path, offset)
}

// mappingOf returns the file that is mapped at an address, and the offset in it.
func mappingOf(address uint64) (path string, offset uint64) {
	maps, _ := os.ReadFile("/proc/self/maps") // without it, the place is unknown
	for line := range strings.Lines(string(maps)) {
		var start, end uint64
		var access string
		_, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &access, &offset)
		if slash := strings.IndexByte(line, '/'); err == nil && slash >= 0 && start <= address && address < end {
			return strings.TrimSuffix(line[slash:], "\n"), offset + address - start
		}
	}
	return "", 0
}

func readObject(path string) *object {
	o := new(object)
	file, err := elf.Open(path)
	if err != nil {
		return o
	}
	defer file.Close()
	for _, segment := range file.Progs {
		o.segments = append(o.segments, segment.ProgHeader)
	}
	if o.symbols, err = file.Symbols(); err != nil {
		o.symbols, _ = file.DynamicSymbols()
	}
	o.debug, _ = file.DWARF()
	return o
}

func (o *object) place(path string, offset uint64) Place {
	address := offset
	for _, s := range o.segments {
		if s.Type == elf.PT_LOAD && offset-s.Off < s.Filesz {
			address = s.Vaddr + offset - s.Off
		}
	}
	place := Place{File: path, Function: fmt.Sprintf("%#x", address)}
	file, line := o.line(address)
	if line > 0 {
		place.File, place.Line = file, line
	}
	for _, s := range o.symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && address-s.Value < s.Size {
			if place.Function = s.Name; line == 0 {
				place.Function += fmt.Sprintf("+%#x", address-s.Value)
			}
		}
	}
	return place
}

// line reads the whole table of a unit, since LineReader.SeekPC needs its
// sequences in order, and an optimizing compiler puts main before the rest.
func (o *object) line(address uint64) (file string, line int) {
	if o.debug == nil {
		return "", 0
	}
	unit, err := o.debug.Reader().SeekPC(address)
	if err != nil {
		return "", 0
	}
	rows, err := o.debug.LineReader(unit)
	if err != nil || rows == nil {
		return "", 0
	}
	var row, next dwarf.LineEntry
	for ; rows.Next(&next) == nil; row = next {
		if row.File != nil && !row.EndSequence && row.Address <= address && address < next.Address {
			return row.File.Name, row.Line
		}
	}
	return "", 0
}
