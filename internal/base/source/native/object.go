package native

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"slices"
	"sync"
)

// Readable turns a symbol into the name of its function. Package cxx replaces it.
var Readable = func(symbol string) string { return symbol }

// An object is what an executable or library says about its code. Any part may be missing.
type object struct {
	segments []elf.ProgHeader
	symbols  []elf.Symbol
	debug    *dwarf.Data
}

// objects is locked while one is read, too: package dwarf caches as it goes.
var objects = struct {
	sync.Mutex
	byPath map[string]*object
}{byPath: map[string]*object{}}

func objectAt(path string) *object {
	objects.Lock()
	defer objects.Unlock()
	if objects.byPath[path] == nil {
		objects.byPath[path] = readObject(path)
	}
	return objects.byPath[path]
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

func (o *object) frames(path string, offset uint64) []Frame {
	objects.Lock()
	defer objects.Unlock()
	address := offset
	for _, s := range o.segments {
		if s.Type == elf.PT_LOAD && offset-s.Off < s.Filesz {
			address = s.Vaddr + offset - s.Off
		}
	}
	bare := Frame{File: path, Function: fmt.Sprintf("%#x", address)}
	symbol := bare.Function
	for _, s := range o.symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && address-s.Value < s.Size {
			symbol = Readable(s.Name)
			bare.Function = fmt.Sprintf("%s+%#x", symbol, address-s.Value)
		}
	}
	if frames := o.sourceFrames(address, symbol); frames != nil {
		return frames
	}
	return []Frame{bare}
}

// sourceFrames returns nil if the address has no line.
func (o *object) sourceFrames(address uint64, symbol string) (frames []Frame) {
	if o.debug == nil {
		return nil
	}
	entries := o.debug.Reader()
	unit, err := entries.SeekPC(address)
	if err != nil {
		return nil
	}
	rows, err := o.debug.LineReader(unit)
	if err != nil || rows == nil {
		return nil
	}
	at := lineOf(rows, address)
	if at.Line == 0 {
		return nil
	}
	for _, function := range slices.Backward(o.functionsAt(entries, address)) {
		if at.Function = o.nameOf(function); function.Tag == dwarf.TagSubprogram {
			break
		}
		frames = append(frames, at)
		at = callOf(function, rows.Files())
	}
	if at.Function == "" {
		at.Function = symbol
	}
	return append(frames, at)
}

// lineOf reads the whole table of a unit, since LineReader.SeekPC needs its
// sequences in order, and an optimizing compiler puts main before the rest.
func lineOf(rows *dwarf.LineReader, address uint64) Frame {
	var row, next dwarf.LineEntry
	for ; rows.Next(&next) == nil; row = next {
		if row.File != nil && !row.EndSequence && row.Address <= address && address < next.Address {
			return Frame{File: row.File.Name, Line: row.Line}
		}
	}
	return Frame{}
}

// functionsAt returns the functions of the rest of a unit that hold an address, the outermost first.
func (o *object) functionsAt(entries *dwarf.Reader, address uint64) (functions []*dwarf.Entry) {
	for {
		e, err := entries.Next()
		if err != nil || e == nil || e.Tag == dwarf.TagCompileUnit {
			return functions
		}
		if e.Tag != dwarf.TagSubprogram && e.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		ranges, _ := o.debug.Ranges(e) // with none, it holds nothing
		if slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] }) {
			functions = append(functions, e)
		}
	}
}

// nameOf follows an instance of a function to its declaration.
func (o *object) nameOf(e *dwarf.Entry) string {
	const longestChain = 4
	for range longestChain {
		if name, ok := e.Val(dwarf.AttrName).(string); ok {
			return name
		}
		origin, ok := e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			origin, ok = e.Val(dwarf.AttrSpecification).(dwarf.Offset)
		}
		entries := o.debug.Reader()
		entries.Seek(origin)
		if e, _ = entries.Next(); !ok || e == nil {
			break
		}
	}
	return ""
}

// callOf returns where a function was inlined.
func callOf(inlined *dwarf.Entry, files []*dwarf.LineFile) (call Frame) {
	file, _ := inlined.Val(dwarf.AttrCallFile).(int64)
	line, _ := inlined.Val(dwarf.AttrCallLine).(int64)
	if 0 <= file && file < int64(len(files)) && files[file] != nil {
		call.File, call.Line = files[file].Name, int(line)
	}
	return call
}
