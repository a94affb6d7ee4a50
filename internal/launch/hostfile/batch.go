package hostfile

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// Allocation is the hosts that a batch system has given to a job.
type Allocation struct {
	System string // one of Systems; empty outside any
	Hosts  []Host

	// Components has the part of a heterogeneous job that each host belongs to.
	Components map[string]int
}

// Systems are the batch systems, under Hydra's names, in the order in which they are looked for.
var Systems = []string{"slurm", "ll", "lsf", "sge", "pbs", "cobalt"}

// sources are the variables that give hosts, each system's best first.
var sources = []struct {
	system, variable string
	read             func(value string) ([]Host, error)
}{
	{"ll", "LOADL_HOSTFILE", ReadFile},
	{"ll", "LOADL_PROCESSOR_LIST", ParseList},
	{"lsf", "LSB_MCPU_HOSTS", parsePairs},
	{"lsf", "LSB_DJOB_HOSTFILE", ReadFile},
	{"lsf", "LSB_HOSTS", ParseList},
	{"sge", "PE_HOSTFILE", readGridEngineFile},
	{"pbs", "PBS_NODEFILE", ReadFile},
	{"cobalt", "COBALT_NODEFILE", ReadFile},
}

// FromBatch returns the allocation that getenv describes, under the given
// system or, if that is empty, any. The system is named even with an error.
func FromBatch(getenv func(string) string, system string) (Allocation, error) {
	if cmp.Or(system, "slurm") == "slurm" {
		if a, err := fromSlurm(getenv); err != nil || a.Hosts != nil {
			a.System = "slurm"
			return a, err
		}
	}
	for _, source := range sources {
		if value := getenv(source.variable); value != "" && cmp.Or(system, source.system) == source.system {
			hosts, err := source.read(value)
			if err != nil {
				err = fault.New(fault.Arg, "%s: %w", source.variable, err)
			}
			return Allocation{System: source.system, Hosts: hosts}, err
		}
	}
	return Allocation{}, nil
}

// parsePairs reads "n1 4 n2 2".
func parsePairs(text string) ([]Host, error) {
	var all hostList
	for pair := range slices.Chunk(strings.Fields(text), 2) {
		if err := all.addCounted(pair); err != nil {
			return nil, err
		}
	}
	if len(all.hosts) == 0 {
		return nil, fmt.Errorf("%s names no host", quote(text))
	}
	return all.hosts, nil
}

// readGridEngineFile reads lines of a host, its slots, a queue and processors. A host has a line for each queue.
func readGridEngineFile(path string) ([]Host, error) {
	all, err := readFile("host file", path, func(name string, r io.Reader) (*hostList, error) {
		return parseHostList(name, r, func(all *hostList, line string) error { return all.addCounted(strings.Fields(line)) })
	})
	if err != nil {
		return nil, err
	}
	return all.hosts, nil
}

// addCounted takes a name and a count of slots from the first two words.
func (r *hostList) addCounted(words []string) (err error) {
	h := Host{Name: words[0]}
	if len(words) < 2 {
		return fmt.Errorf("%s has no count of slots", quote(h.Name))
	}
	if h.Slots, err = parseCount("the slot count", words[1], MaxSlots); err != nil {
		return err
	}
	return r.addEntry(h)
}
