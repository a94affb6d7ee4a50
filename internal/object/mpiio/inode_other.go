//go:build !unix

package mpiio

import "io/fs"

// inodeOf has no number to give here, so identity rests on other signs.
func inodeOf(fs.FileInfo) (device, inode int64) { return 0, 0 }
