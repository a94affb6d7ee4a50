package hostfile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// fromSlurm joins the components of a heterogeneous job, each of which has variables of its own.
func fromSlurm(getenv func(string) string) (a Allocation, err error) {
	var all hostList
	for component := 0; ; component++ {
		hosts, err := slurmHosts(func(name string) string {
			if name == "SLURM_STEP_NODELIST" {
				return getenv(name)
			}
			return getenv(fmt.Sprintf("%s_HET_GROUP_%d", name, component))
		})
		if err != nil {
			return a, fmt.Errorf("component %d of the job: %w", component, err)
		}
		if hosts == nil {
			break
		}
		if a.Components == nil {
			a.Components = map[string]int{}
		}
		for _, h := range hosts {
			if _, seen := a.Components[h.Name]; !seen {
				a.Components[h.Name] = component
			}
			if err := all.add(h); err != nil {
				return a, err
			}
		}
	}
	if a.Hosts = all.hosts; a.Hosts == nil {
		a.Hosts, err = slurmHosts(getenv)
	}
	return a, err
}

// slurmHosts returns the hosts of the Slurm allocation that getenv describes,
// each with a slot for every task allotted to it, or nil outside one.
func slurmHosts(getenv func(string) string) ([]Host, error) {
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
