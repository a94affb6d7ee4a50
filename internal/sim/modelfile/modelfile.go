// Package modelfile reads and writes the description of a modelled machine: a TOML
// file or a preset.
package modelfile

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/navette-mpi/navette/internal/sim/machine"
)

//go:embed presets/*.toml
var presets embed.FS

// Presets returns the names of the machines that need no file.
func Presets() (names []string) {
	entries, _ := presets.ReadDir("presets") // embedded
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".toml"))
	}
	return names
}

const maxBytes = 64 << 10

// Load reads a preset, or else a file.
func Load(name string) (machine.Description, error) {
	file, err := presets.Open("presets/" + name + ".toml")
	if err != nil {
		file, err = os.Open(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return machine.Description{}, fmt.Errorf("%s is neither a file nor one of the presets %s", name, strings.Join(Presets(), ", "))
	}
	if err != nil {
		return machine.Description{}, err
	}
	defer func() { _ = file.Close() }() // only read
	return Parse(name, file)
}

// Parse reads and checks a model file. Errors begin with its path and the line.
func Parse(path string, file io.Reader) (d machine.Description, err error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return d, err
	}
	if len(text) > maxBytes {
		return d, fmt.Errorf("%s: a model file has at most %d KiB", path, maxBytes>>10)
	}
	var tree map[string]any
	if err = toml.Unmarshal(text, &tree); err == nil {
		d = *newDescription(strings.TrimSuffix(filepath.Base(path), ".toml"), tree)
		err = fill(&d, tree)
	}
	if err == nil {
		return d, nil
	}
	line := 0
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = syntax.Position()
	} else if bad, ok := errors.AsType[*machine.KeyError](err); ok {
		line = lineOf(text, bad.Key)
	}
	if line > 0 {
		path = fmt.Sprintf("%s:%d", path, line)
	}
	return d, fmt.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "toml: "))
}
