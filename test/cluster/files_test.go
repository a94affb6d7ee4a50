package cluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/test/testbed"
)

// Each host has its own FUSE mount of one directory, and keeps names, sizes and pages for longer than the test lasts.
func TestFilesAreConsistentThoughHostsCacheThem(t *testing.T) {
	c := newCluster(t, 2)
	if _, err := os.Stat("/dev/fuse"); err != nil {
		testbed.Lack(t, "/dev/fuse")
	}
	server, mount := t.TempDir(), t.TempDir()
	testbed.WriteFile(t, server, "mounted", "")
	for _, h := range c.hosts {
		h.Start("bindfs", "-f", "-o", "attr_timeout=900,entry_timeout=900,negative_timeout=900", server, mount)
		testbed.Eventually(t, "the mount on "+h.Name, func() bool {
			return h.Start("test", "-e", filepath.Join(mount, "mounted")).Wait() == 0
		})
	}
	c.run("-H", "n1:2,n2:2", probe, "files", mount).Succeed()
	if left := c.hosts[0].Run("ls", server); strings.Contains(left, "navette") {
		t.Errorf("the job has left files of its own:\n%s", left)
	}
}
