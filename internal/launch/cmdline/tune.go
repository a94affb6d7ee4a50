package cmdline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/base/settings"
)

// keyFlags are Open MPI's keys that mean the same as a flag.
var keyFlags = map[string]string{
	"btl_tcp_if_include": "interfaces", "oob_tcp_if_include": "interfaces",
	"oob_tcp_dynamic_ipv4_ports": "ports", "oob_tcp_static_ipv4_ports": "ports",
	"plm_rsh_args": "ssh-args", "plm_ssh_args": "ssh-args",
	"orte_default_hostfile": "hostfile", "prte_default_hostfile": "hostfile",
	"rmaps_base_oversubscribe": "oversubscribe", "rmaps_base_mapping_policy": "map-by", "rmaps_default_mapping_policy": "map-by",
	"hwloc_base_binding_policy": "bind-to", "hwloc_default_binding_policy": "bind-to",
	"mpi_initial_errhandler": "initial-errhandler", "mpi_memory_alloc_kinds": "memory-alloc-kinds",
}

// tune translates one of Open MPI's key and value pairs.
func (p *parser) tune(key, value string) (err error) {
	if name, same := keyFlags[key]; same {
		return findFlag(name).apply(p, []string{value})
	}
	switch key {
	case "btl_tcp_if_exclude", "oob_tcp_if_exclude":
		return p.set(settings.Interfaces.Name, "^"+strings.ReplaceAll(value, ",", ",^"))
	case "btl_tcp_port_min_v4":
		p.firstPort, err = parseCount(value)
	case "btl_tcp_port_range_v4":
		p.portCount, err = parseCount(value)
	case "plm_rsh_agent", "plm_ssh_agent", "orte_rsh_agent":
		first, _, _ := strings.Cut(value, " : ") // a list of alternatives
		p.shell, err = splitWords(first)
	case "plm_rsh_no_tree_spawn", "plm_ssh_no_tree_spawn":
		if flat, _ := strconv.ParseBool(value); flat {
			p.Job.Remote.Fanout = 1 << 30
		}
	case "mca_base_env_list":
		for item := range strings.FieldsFuncSeq(value, func(c rune) bool { return c == ';' }) {
			err = cmp.Or(err, p.export(&p.everyone, item))
		}
	case "btl":
		list, excluded := strings.CutPrefix(value, "^")
		names := strings.Split(list, ",")
		shared := slices.Contains(names, "vader") || slices.Contains(names, "sm")
		if shared == excluded && slices.Contains(names, "tcp") != excluded {
			return p.set(settings.Transport.Name, "tcp")
		}
	default:
		p.ignored = append(p.ignored, "--mca "+key)
	}
	return err
}

// settlePorts joins the two keys that give Open MPI's range of ports.
func (p *parser) settlePorts() error {
	if p.firstPort == 0 {
		return nil
	}
	last := int64(65535)
	if p.portCount > 0 {
		last = min(last, int64(p.firstPort)+int64(p.portCount)-1)
	}
	p.settings[settings.Ports.Name] = fmt.Sprintf("%d-%d", p.firstPort, last)
	return nil
}
