//go:build !linux

package testbed

import (
	"errors"
	"os"
	"os/exec"
)

func startIsolated(*exec.Cmd) error  { return errors.ErrUnsupported }
func within(int, func() error) error { return errors.ErrUnsupported }
func setHostname(string) error       { return errors.ErrUnsupported }
func mountEmpty(string) error        { return errors.ErrUnsupported }
func mountOver(_, _ string) error    { return errors.ErrUnsupported }

func writeExecutable(path, text string) error { return os.WriteFile(path, []byte(text), 0o755) }
