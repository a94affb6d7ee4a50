package comm

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

const directoryHint = "nbhd_common_dirname"

// splitByDirectory joins the ranks for which a path leads to the same directory. It returns nil
// unless all name one path. Each round takes out those that see a file of the first rank left.
func (c *Comm) splitByDirectory(path string, key int) (*Comm, error) {
	if c.IsInter() {
		return nil, c.abstain(fault.New(fault.Comm, "an intercommunicator cannot be split by directory: merge it first"))
	}
	asking, err := c.Split(0, key)
	if err != nil {
		return nil, err
	}
	rest, err := asking.Split(colorNamed(path), 0)
	if err = cmp.Or(err, asking.Free()); err != nil {
		return nil, err
	}
	if path == "" || rest.Size() < asking.Size() {
		return nil, rest.Free()
	}
	for shared := false; !shared && err == nil; {
		parent := rest
		rest, shared, err = parent.splitFromFirst(path)
		err = cmp.Or(err, parent.Free())
	}
	return rest, err
}

// splitFromFirst parts the ranks that share rank 0's directory from the others.
// If rank 0 cannot write there, each host is taken to share a directory.
func (c *Comm) splitFromFirst(path string) (part *Comm, shared bool, err error) {
	var message [64]byte
	if c.Rank() == 0 {
		if file, err := os.CreateTemp(path, ".navette-"+rand.Text()); err == nil {
			defer os.Remove(file.Name()) // after the split, by when all have looked
			copy(message[:], filepath.Base(file.Name()))
			file.Close()
		}
	}
	if err := c.Bcast(datatype.BytesOf(message[:]), 0); err != nil {
		return nil, false, err
	}
	name := string(bytes.TrimRight(message[:], "\x00"))
	if name == "" {
		part, err = c.Split(c.colorOf(ResourceHost), 0)
		return part, true, err
	}
	color := 0
	if _, err := os.Stat(filepath.Join(path, name)); err == nil || c.Rank() == 0 {
		color = 1
	}
	part, err = c.Split(color, 0)
	return part, color == 1, err
}
