//go:build !amd64

package datatype

import "unsafe"

func copyVectors(_ unsafe.Pointer, _ int, _ unsafe.Pointer, _, _, _ int) (done int) { return 0 }
