package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// declare returns statements that give all the entities one type. They suit both source forms.
func declare(typ string, entities []string) string {
	const lastColumn = 72
	var lines []string
	for _, entity := range entities {
		if last := len(lines) - 1; last >= 0 && len(lines[last]+", "+entity) <= lastColumn {
			lines[last] += ", " + entity
		} else {
			lines = append(lines, "      "+typ+entity)
		}
	}
	return strings.Join(lines, "\n")
}

// integerConstants declares the constants that are the same in all three interfaces.
func integerConstants(abi *table.ABI) string {
	entities := []string{"MPI_INTEGER_KIND=4", "MPI_ADDRESS_KIND=8", "MPI_OFFSET_KIND=8", "MPI_COUNT_KIND=8"}
	// MPI 3.0 removed these. Older programs name them, and no datatype has them.
	entities = append(entities, "MPI_COMBINER_HVECTOR_INTEGER=-2", "MPI_COMBINER_HINDEXED_INTEGER=-3", "MPI_COMBINER_STRUCT_INTEGER=-4")
	for _, constants := range abi.AllConstants() {
		if constants.Type != "int" && constants.Type != "enum" {
			continue
		}
		for _, c := range constants.Values {
			value, _ := strconv.Atoi(c.Value)
			name, ofStatus := strings.CutPrefix(c.Name, "F_")
			switch {
			case strings.HasPrefix(name, "T_"):
				continue
			case ofStatus && name != "STATUS_SIZE": // an index, from one
				value++
			case strings.HasPrefix(name, "MAX_"): // a string has no terminator
				value--
			}
			entities = append(entities, fmt.Sprintf("%s=%d", table.CName(name), value))
		}
	}
	return declare("integer, parameter :: ", entities) + "\n" + declare("integer(8), parameter :: ", []string{"MPI_DISPLACEMENT_CURRENT=-1"})
}

// handleTypes returns the types of handle that Fortran has.
func handleTypes(abi *table.ABI) []string {
	return slices.DeleteFunc(slices.Clone(abi.Handles), func(name string) bool { return strings.HasPrefix(name, "T_") })
}

// handleConstants declares the predefined handles, as integers or with the types of mpi_f08.
func handleConstants(abi *table.ABI, typed bool) string {
	var statements []string
	for _, constants := range abi.AllConstants() {
		if !slices.Contains(handleTypes(abi), constants.Type) {
			continue
		}
		typ, value := "integer", "%s"
		if typed {
			typ, value = "type(MPI_"+constants.Type+")", "MPI_"+constants.Type+"(%s)"
		}
		var entities []string
		for _, c := range constants.Values {
			entities = append(entities, table.CName(c.Name)+"="+fmt.Sprintf(value, c.Value))
		}
		statements = append(statements, declare(typ+", parameter :: ", entities))
	}
	return strings.Join(statements, "\n")
}

// predefinedCallbacks declares the standard's own callbacks, as external or with the interfaces of mpi_f08.
func predefinedCallbacks(abi *table.ABI, typed bool) string {
	var statements []string
	for _, constants := range abi.Constants {
		name := strings.TrimSuffix(constants.Type, "*")
		deprecated, large := name == "Copy_function" || name == "Delete_function", strings.HasSuffix(name, "_c")
		if !strings.Contains(name, "_function") || typed && deprecated || !typed && large {
			continue
		}
		var entities []string
		for _, c := range constants.Values {
			entities = append(entities, table.CName(c.Name))
		}
		typ := "external "
		if typed {
			typ = "procedure(MPI_" + name + ") :: "
		}
		statements = append(statements, declare(typ, entities))
	}
	return strings.Join(statements, "\n")
}

// A sentinel is a variable that the library knows by its address: that of a common block of its own.
type sentinel struct{ name, typ, shape string }

var (
	sentinels = []sentinel{
		{"BOTTOM", "integer", ""}, {"IN_PLACE", "integer", ""}, {"BUFFER_AUTOMATIC", "integer", ""},
		{"ERRCODES_IGNORE", "integer", "(1)"}, {"UNWEIGHTED", "integer", "(1)"}, {"WEIGHTS_EMPTY", "integer", "(1)"},
		{"ARGV_NULL", "character", "(1)"}, {"ARGVS_NULL", "character", "(1,1)"},
	}
	statusSentinels = []sentinel{
		{"STATUS_IGNORE", "integer", "(MPI_STATUS_SIZE)"}, {"STATUSES_IGNORE", "integer", "(MPI_STATUS_SIZE,1)"},
	}
	typedStatusSentinels = []sentinel{{"STATUS_IGNORE", "type(MPI_Status)", ""}, {"STATUSES_IGNORE", "type(MPI_Status)", "(1)"}}
)

func declareSentinels(list []sentinel, prefix string) string {
	var statements []string
	for _, s := range list {
		statements = append(statements, fmt.Sprintf("      %s MPI_%s%s\n      common /%s%s/ MPI_%[2]s", s.typ, s.name, s.shape, prefix, strings.ToLower(s.name)))
	}
	return strings.Join(statements, "\n")
}

// includeFile returns mpif.h.
func includeFile(abi *table.ABI, all []procedure) string {
	parts := []string{
		"! " + notice, integerConstants(abi), handleConstants(abi, false),
		declare("logical, parameter :: ", []string{"MPI_SUBARRAYS_SUPPORTED=.false.", "MPI_ASYNC_PROTECTS_NONBLOCKING=.false."}),
		declareSentinels(slices.Concat(sentinels, statusSentinels), "navette_"), predefinedCallbacks(abi, false),
	}
	for _, p := range all {
		if name := strings.ToUpper(p.prefix + p.Name); p.isFunction() {
			parts = append(parts, declare(numberTypes[p.Returns]+", external :: ", []string{name, "P" + name}))
		}
	}
	return strings.Join(parts, "\n") + "\n"
}
