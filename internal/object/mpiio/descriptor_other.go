//go:build !linux

package mpiio

import (
	"errors"
	"os"
)

// Here a job has one host.
type systemFile struct{ *os.File }

func descriptorOf(f *os.File) descriptor { return systemFile{f} }

func (systemFile) system() system             { return coherent }
func (systemFile) stripe() int                { return 0 }
func (systemFile) reserve(int64) error        { return errors.ErrUnsupported }
func (systemFile) revalidate()                {}
func (systemFile) dropPages()                 {}
func (systemFile) setDirect(bool) error       { return errors.ErrUnsupported }
func (systemFile) scatter([]byte, []run) bool { return false }

func lookAfresh(string) {}
