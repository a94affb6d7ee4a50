//go:build unix

package mpiio

import (
	"io/fs"
	"syscall"
)

func inodeOf(facts fs.FileInfo) (device, inode int64) {
	stat := facts.Sys().(*syscall.Stat_t)
	return int64(stat.Dev), int64(stat.Ino)
}
