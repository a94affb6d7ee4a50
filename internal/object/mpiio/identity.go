package mpiio

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// An identity is what rank 0 knows of its file, for the others to compare with theirs.
type identity struct {
	device, inode  int64
	size, modified int64
	stripe         int64
	marker         int64 // names an empty file beside it, or is 0
}

func identityOf(facts fs.FileInfo) identity {
	device, inode := inodeOf(facts)
	return identity{device: device, inode: inode, size: facts.Size(), modified: facts.ModTime().UnixNano()}
}

func markerPath(name string, marker int64) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	return fmt.Sprintf("%s.navette-%x", name, marker)
}

// leaveMarker returns 0 if the directory takes no new file. Inodes prove
// nothing across hosts: local disks that were set up alike have the same ones.
func leaveMarker(name string) int64 {
	marker := rand.Int64() | 1
	if os.WriteFile(markerPath(name, marker), nil, 0o600) != nil {
		return 0
	}
	return marker
}

// matches reports whether the file that a rank has opened by a name is rank 0's.
func (first identity) matches(own identity, name string, sameHost bool) bool {
	sameInode := own.inode != 0 && own.inode == first.inode
	switch {
	case sameHost && own.inode != 0:
		return sameInode && own.device == first.device
	case first.marker != 0:
		_, err := os.Lstat(markerPath(name, first.marker))
		return err == nil
	}
	return sameInode || own.size == first.size && own.modified == first.modified
}
