//go:build linux && cgo && ctests

package takeover

import "testing"

// TestTools needs a C++ compiler, Python, gdb and Valgrind.
func TestTools(t *testing.T) { runScripts(t, "testdata/tools") }
