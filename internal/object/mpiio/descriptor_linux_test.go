package mpiio

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestCopiesToAMappingSpareTheGapsAndSurviveAShortFile(t *testing.T) {
	const count, stride = 3000, 5
	var runs []run
	for i := range count {
		runs = append(runs, run{100 + stride*i, 2})
	}
	for name, copyRuns := range map[string]func([]byte, int, []byte, []run) bool{"directly": copyToMapping, "by the kernel": copyByKernel} {
		path := filepath.Join(t.TempDir(), "data")
		if err := os.WriteFile(path, bytes.Repeat([]byte("."), count*stride), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := os.OpenFile(path, os.O_RDWR, 0)
		if err != nil {
			t.Fatal(err)
		}
		mapping, err := unix.Mmap(int(file.Fd()), 0, count*stride, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if err != nil {
			t.Fatal(err)
		}
		data := bytes.Repeat([]byte("ab"), count)
		if !copyRuns(mapping, 100, data, runs) || !bytes.Equal(mapping, bytes.Repeat([]byte("ab..."), count)) {
			t.Errorf("%s: the file is wrong", name)
		}
		if err := file.Truncate(0); err != nil || copyRuns(mapping, 100, data, runs) {
			t.Errorf("%s: a copy beyond the end has succeeded, or %v", name, err)
		}
		_, _ = unix.Munmap(mapping), file.Close()
	}
}
