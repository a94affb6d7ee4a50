package comm

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/object/info"
)

// SplitKind says how SplitType divides, numbered as in the standard's ABI.
type SplitKind int

// The kinds. group.Undefined is one too.
const (
	SplitShared         SplitKind = 221 + iota // by host
	SplitUnguided                              // by host, if that leaves somebody out
	SplitGuided                                // by the hint ResourceHint
	SplitResourceGuided                        // by ResourceHint or by a process set

	SplitNeighborhood SplitKind = 1221 // MPICH's: by a directory that the ranks share
)

// ResourceHint is the info key that guides a split. Its value is one of the resources.
const ResourceHint = "mpi_hw_resource_type"

// What ranks may share.
const (
	ResourceProcess = "process"
	ResourceHost    = "mpi_shared_memory"
	ResourceSite    = "site"
)

const processSetHint = "mpi_pset_name"

// SplitType returns the communicator of the ranks that share a resource with
// this one, in order of key. It returns nil if the resource is unknown.
func (c *Comm) SplitType(kind SplitKind, key int, hints *info.Info) (*Comm, error) {
	resource, guided := hints.Get(ResourceHint)
	switch kind {
	case group.Undefined:
		return c.Split(group.Undefined, key)
	case SplitShared:
		return c.Split(c.colorOf(ResourceHost), key)
	case SplitUnguided:
		part, err := c.SplitResource(ResourceHost, key)
		if part == nil || part.Size() == c.Size() {
			return nil, err
		}
		if hints != nil {
			err = hints.Set(ResourceHint, ResourceHost)
		}
		return part, err
	case SplitGuided:
		return c.SplitResource(resource, key)
	case SplitResourceGuided:
		if set, named := hints.Get(processSetHint); named && !guided {
			return c.Split(c.colorOfSet(set), key)
		}
		return c.SplitResource(resource, key)
	case SplitNeighborhood:
		directory, _ := hints.Get(directoryHint)
		return c.splitByDirectory(directory, key)
	}
	return nil, c.abstain(fault.New(fault.Arg, "%d is not a type of split", kind))
}

// SplitResource is a guided SplitType. The result names the resource in its hints.
func (c *Comm) SplitResource(resource string, key int) (*Comm, error) {
	part, err := c.Split(c.colorOf(resource), key)
	if part == nil {
		return nil, err
	}
	hints := info.New()
	err = hints.Set(ResourceHint, resource)
	return part.withHints(hints), err
}

func (c *Comm) colorOf(resource string) int {
	if c.SpansJobs() {
		return c.colorAcrossJobs(resource)
	}
	places := c.engine.Process().Places()
	self := places.ProcessOf(c.engine.Endpoint().Rank())
	switch resource {
	case ResourceProcess:
		return int(self.Index)
	case ResourceHost:
		return places.BlockOf(self).Host
	case ResourceSite:
		return places.BlockOf(self).Site
	}
	return group.Undefined
}
