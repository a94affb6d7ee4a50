package hostfile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/navette-mpi/navette/internal/fault"
)

// FromSlurm returns the hosts of the Slurm allocation that getenv describes,
// each with a slot for every task allotted to it, or nil outside one.
func FromSlurm(getenv func(string) string) ([]Host, error) {
	nodes := cmp.Or(getenv("SLURM_JOB_NODELIST"), getenv("SLURM_NODELIST"))
	if nodes == "" {
		return nil, nil
	}
	hosts, err := ParseList(nodes)
	if err != nil {
		return nil, fault.New(fault.Arg, "SLURM_JOB_NODELIST: %w", err)
	}
	for _, variable := range []string{"SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE"} {
		text := getenv(variable)
		if text == "" {
			continue
		}
		counts, err := SlurmCounts(text, len(hosts))
		if err != nil {
			// Inside a step the tasks describe the step's nodes only, and the CPUs all of them.
			if variable == "SLURM_TASKS_PER_NODE" && getenv("SLURM_STEP_NODELIST") != "" {
				continue
			}
			return nil, fault.New(fault.Arg, "%s: %w", variable, err)
		}
		for i := range hosts {
			hosts[i].Slots = counts[i]
		}
		break
	}
	return hosts, nil
}

// SlurmCounts expands Slurm's counts per node, as in "2(x3),1", which must be for so many nodes.
func SlurmCounts(text string, nodes int) ([]int, error) {
	var counts []int
	for item := range strings.SplitSeq(text, ",") {
		value, times, repeated := strings.Cut(strings.TrimSuffix(item, ")"), "(x")
		if !repeated {
			times = "1"
		}
		count, err := parseCount("a count", value, MaxSlots)
		if err != nil {
			return nil, err
		}
		repeats, err := parseCount("a repetition", times, MaxHosts)
		if err != nil {
			return nil, err
		}
		if repeats > nodes-len(counts) {
			return nil, fmt.Errorf("%s has counts for more than the %d nodes", quote(text), nodes)
		}
		for range repeats {
			counts = append(counts, count)
		}
	}
	if len(counts) < nodes {
		return nil, fmt.Errorf("%s has counts for %d of the %d nodes", quote(text), len(counts), nodes)
	}
	return counts, nil
}
