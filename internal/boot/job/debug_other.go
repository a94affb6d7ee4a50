//go:build !linux

package job

import "errors"

func awaitDebugger(func()) error { return errors.New("--debug can hold a rank only on Linux") }
