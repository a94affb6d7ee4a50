//go:build linux

package main

/*
#define _GNU_SOURCE
#include <dlfcn.h>
#include <unistd.h>

static char *variable(int i) { return environ ? environ[i] : 0; }

static const char *own_path(void) {
	Dl_info self;
	return dladdr(own_path, &self) ? self.dli_fname : "";
}
*/
import "C"

import (
	"errors"
	"io"
	"path/filepath"

	"golang.org/x/sys/unix"
)

func (cProgram) Environ() (pairs []string) {
	for i := C.int(0); C.variable(i) != nil; i++ {
		pairs = append(pairs, C.GoString(C.variable(i)))
	}
	return pairs
}

func (cProgram) Navette() string {
	return filepath.Join(filepath.Dir(C.GoString(C.own_path())), "../../bin/navette")
}

func (cProgram) Socket(descriptor int) io.ReadWriter { return socket(descriptor) }

// A socket is the program's own, and is left blocking or not as it is.
type socket int

func (s socket) when(ready int16, try func() (int, error)) (int, error) {
	for {
		n, err := try()
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
			return max(n, 0), err
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(s), Events: ready}}, -1) // the next try tells
	}
}

func (s socket) Read(into []byte) (int, error) {
	n, err := s.when(unix.POLLIN, func() (int, error) {
		n, _, err := unix.Recvfrom(int(s), into, 0)
		return n, err
	})
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

func (s socket) Write(data []byte) (written int, err error) {
	for n := 0; written < len(data) && err == nil; written += n {
		n, err = s.when(unix.POLLOUT, func() (int, error) { return unix.SendmsgN(int(s), data[written:], nil, nil, unix.MSG_NOSIGNAL) })
	}
	return written, err
}
