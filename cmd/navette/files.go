package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/navette-mpi/navette/internal/trace/format"
)

// writeFiles leaves no partial file behind.
func writeFiles(paths []string, write func([]io.Writer) error) (err error) {
	var out []io.Writer
	var files []*os.File
	defer func() {
		for _, file := range files {
			err = cmp.Or(err, file.Close())
		}
		for _, file := range files {
			if info, _ := os.Lstat(file.Name()); err != nil && info != nil && info.Mode().IsRegular() {
				os.Remove(file.Name())
			}
		}
	}()
	for _, path := range paths {
		if filepath.Ext(path) == format.Extension {
			return fmt.Errorf("%s is the name of a trace; choose another for the output", path)
		}
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		out, files = append(out, file), append(files, file)
	}
	return write(out)
}
