package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/cpus"
)

// bind gives each process its processors.
func (a *Agent) bind() error {
	pinnings := map[int]cpus.Pinning{}
	var all []cpus.Process
	for _, p := range a.processes {
		program := &a.start.Programs[p.program]
		if _, known := pinnings[p.program]; !known {
			env := slices.Concat(a.env, program.Env)
			if filepath.Base(program.Path) == "env" {
				env = append(env, program.Args...)
			}
			pinnings[p.program] = cpus.PinningOf(func(name string) string { return settings.Getenv(env, name) })
		}
		all = append(all, cpus.Process{Rank: p.firstRank, Binding: &program.Binding, Pinning: pinnings[p.program]})
	}
	places, err := a.topology.Assign(all)
	if err != nil {
		return err
	}
	for i, p := range a.processes {
		switch p.place = places[i]; {
		case !all[i].Binding.Report:
		case len(p.place) == 0:
			a.up(control.Notice{Text: p.name + " is not bound"})
		default:
			a.up(control.Notice{Text: fmt.Sprintf("%s is bound to processors %s", p.name, p.place)})
		}
	}
	return nil
}

// programOf returns the program of p, with the variables that concern its place.
func (a *Agent) programOf(p *process) control.Program {
	program := a.start.Programs[p.program]
	more := a.devices(p)
	if len(p.place) > 0 {
		env := slices.Concat(a.env, program.Env)
		for _, name := range cpus.PlaceVariables {
			if value := settings.Getenv(env, name); value != "" {
				more = append(more, p.place.Narrow(name+"="+value))
			}
		}
		if filepath.Base(program.Path) == "env" {
			program.Args = slices.Clone(program.Args)
			for i, word := range program.Args {
				program.Args[i] = p.place.Narrow(word)
			}
		}
	}
	program.Env = slices.Concat(program.Env, more)
	return program
}

// devices returns the variables that show p its share of the host's GPUs. The
// shares go round again when the GPUs run out.
func (a *Agent) devices(p *process) (env []string) {
	program := a.start.Programs[p.program]
	b := program.Binding
	if b.GPUs == 0 {
		return nil
	}
	first := slices.Index(a.processes, p) / max(b.TasksPerGPU, 1) * b.GPUs
	share := func(name string, count int, device func(int) string) {
		var own []string
		for i := range min(b.GPUs, count) {
			own = append(own, device((first+i)%count))
		}
		env = append(env, name+"="+strings.Join(own, ","))
	}
	given := slices.Concat(a.env, program.Env)
	// These index what ROCR_VISIBLE_DEVICES leaves, so only one layer may be cut. It is
	// theirs, since Slurm sets both layers for NVIDIA's GPUs too, which heed only CUDA's.
	layered := slices.ContainsFunc([]string{"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"},
		func(name string) bool { return settings.Getenv(given, name) != "" })
	for _, name := range control.DeviceVariables {
		if list := settings.Getenv(given, name); list != "" && (name != "ROCR_VISIBLE_DEVICES" || !layered) {
			all := strings.Split(list, ",")
			share(name, len(all), func(i int) string { return all[i] })
		}
	}
	hidden := slices.Contains(given, "CUDA_VISIBLE_DEVICES=") // an empty list means no GPUs
	if env == nil && !b.Allocated && !hidden {
		const most = 1 << 10
		share(control.DeviceVariables[0], most, strconv.Itoa)
	}
	return env
}
