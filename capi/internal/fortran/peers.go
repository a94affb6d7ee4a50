package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// peerModules says where a peer's modules define what programs bind.
type peerModules struct {
	types    []string // the modules with the types of handles and statuses, in any release
	ownTypes []string // types of handle beyond the standard's
	pointers string   // the module that holds the tables of c_ptr and c_funptr
	handles  []string // the prefixes of the symbols of predefined handles
}

var modulesOf = map[string]peerModules{
	"mpich": {
		types: []string{"mpi_constants", "mpi_f08_types"}, ownTypes: []string{"Mpix_stream"},
		pointers: "mpi_c_interface_types", handles: []string{"__mpi_f08_compile_constants_MOD_"},
	},
	"ompi": {
		types:    []string{"mpi_types", "mpi_f08_types"},
		pointers: "mpi_f08_types", handles: []string{"__mpi_f08_types_MOD_", "ompi_f08_"},
	},
}

// addPeerFiles adds the generated parts of the peers' Fortran libraries. capi/abi/fortran has their macros.
func addPeerFiles(files map[string]string, abi *table.ABI) error {
	peers, err := table.Peers()
	for _, facts := range peers {
		for name, lines := range map[string][]string{
			"modules_gen.h": append(derivedTypes(abi, facts), predefinedHandles(abi, facts)...),
			"lacking_gen.h": lacking(facts),
		} {
			files["capi/abi/"+facts.Name+"/fortran/"+name] = "/* " + notice + " */\n\n" + strings.Join(lines, "\n") + "\n"
		}
	}
	return err
}

func derivedTypes(abi *table.ABI, facts *table.Facts) (lines []string) {
	add := func(module, name, size string) {
		lines = append(lines, fmt.Sprintf("DERIVED_TYPE(%s, %[1]s_%[2]s, %s, %d)", module, name, size, typeHash(module+"_"+name)))
	}
	modules := modulesOf[facts.Name]
	for _, module := range modules.types {
		for _, name := range abi.Handles {
			if !strings.HasPrefix(name, "T_") {
				add(module, "Mpi_"+strings.ToLower(name), "4")
			}
		}
		for _, name := range modules.ownTypes {
			add(module, name, "4")
		}
		add(module, "Mpi_status", "4 * "+table.Lookup(facts.Values, "F_STATUS_SIZE"))
	}
	for _, name := range []string{"C_ptr", "C_funptr"} {
		lines = append(lines, fmt.Sprintf("DERIVED_TYPE(%s, __iso_c_binding_%s, 8, 0)", modules.pointers, name))
	}
	return lines
}

// typeHash returns the number by which gfortran's select type knows a type.
func typeHash(name string) uint32 {
	var hash uint32
	for _, c := range []byte(name) {
		hash = hash*65599 + uint32(c)
	}
	return hash % 100_000_000
}

func predefinedHandles(abi *table.ABI, facts *table.Facts) (lines []string) {
	values := map[string]string{}
	for _, constants := range abi.AllConstants() {
		for _, c := range constants.Values {
			if value := table.Lookup(facts.Values, c.Name); slices.Contains(abi.Handles, constants.Type) && !strings.HasPrefix(c.Name, "T_") && !strings.HasPrefix(c.Name, "MPIX_") {
				values[c.Name] = cmp.Or(table.Lookup(facts.Fortran, c.Name), value)
			}
		}
	}
	for _, own := range facts.Meanings {
		if _, isHandle := values[own.Value]; isHandle {
			values[own.Name] = table.Lookup(facts.Fortran, own.Name)
		}
	}
	if facts.Name == "ompi" {
		values["CXX_COMPLEX"] = values["CXX_FLOAT_COMPLEX"]
	}
	for name, value := range values {
		for _, prefix := range modulesOf[facts.Name].handles {
			if prefix == "ompi_f08_" {
				name = strings.TrimSuffix(name, "_T")
			}
			if value != "" {
				lines = append(lines, fmt.Sprintf("HANDLE(%smpi_%s, %s)", prefix, strings.ToLower(name), value))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func lacking(facts *table.Facts) (lines []string) {
	for _, name := range facts.Unsupported {
		if strings.HasPrefix(name, "MPI") {
			lines = append(lines, fmt.Sprintf("LACKING(%s, %q)", strings.ToLower(name), name))
		}
	}
	return lines
}
