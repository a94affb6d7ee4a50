package main

import (
	"encoding/gob"
	"fmt"
	"io"
	"os"
)

// runSpawned runs a job for a rank that has called Spawn. The arguments hold a
// port's secret, so they come through a pipe, whose end is that rank's end too.
func runSpawned(name string) error {
	var args []string
	if err := gob.NewDecoder(os.Stdin).Decode(&args); err != nil {
		return fmt.Errorf("cannot read what to spawn: %w", err)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1) // no process outlives its launcher
	}()
	return run(name, args)
}
