//go:build linux && cgo

package abitest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// preludes hold what the facts do not: the types, and the predefined callbacks.
var preludes = map[string]string{
	"mpich": `
#define HANDLE(type) typedef int type;
typedef struct file *MPI_File;
typedef struct { int hidden[2], MPI_SOURCE, MPI_TAG, MPI_ERROR; } MPI_Status;
int MPIR_Dup_fn();
#define COPY_VALUE MPIR_Dup_fn
#define COPY_NOTHING 0
#define DELETE_NOTHING 0
`,
	"ompi": `
#define OPEN_MPI 1
#define HANDLE(type) typedef struct type##_object *type;
HANDLE(MPI_File)
typedef struct { int MPI_SOURCE, MPI_TAG, MPI_ERROR, hidden; size_t hidden_too; } MPI_Status;
int OMPI_C_MPI_DUP_FN(), OMPI_C_MPI_NULL_COPY_FN(), OMPI_C_MPI_NULL_DELETE_FN();
#define COPY_VALUE OMPI_C_MPI_DUP_FN
#define COPY_NOTHING OMPI_C_MPI_NULL_COPY_FN
#define DELETE_NOTHING OMPI_C_MPI_NULL_DELETE_FN
`,
}

func isSymbol(value string) bool { return strings.HasPrefix(value, "ompi_") }

// header returns an mpi.h for the whole standard, with a peer's values wherever it has one.
func header(facts *table.Facts) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	line("#pragma once\n#include <stddef.h>\n#include <stdint.h>\n%s", preludes[facts.Name])
	line("typedef int MPI_Fint, MPI_T_cb_safety, MPI_T_source_order;")
	for _, t := range abi.Types {
		line("typedef %s MPI_%s;", t.Value, t.Name)
	}
	for _, name := range abi.Handles {
		if strings.HasPrefix(name, "T_") {
			line("typedef struct %s *MPI_%[1]s;", name)
		} else if name != "File" {
			line("HANDLE(MPI_%s)", name)
		}
	}
	for _, constants := range abi.AllConstants() {
		for _, c := range constants.Values {
			line("%s", define(facts, constants.Type, c))
		}
	}
	for _, callback := range abi.Callbacks {
		line("typedef %s;", callback.Declaration("MPI_"))
	}
	for _, f := range functions(facts) {
		line("%s;\n%s;", f.Declaration(""), f.Declaration("P"))
	}
	line("int MPI_Type_extent(MPI_Datatype, MPI_Aint *), MPI_Type_lb(MPI_Datatype, MPI_Aint *), MPI_Type_ub(MPI_Datatype, MPI_Aint *);")
	line("int MPI_Status_c2f(const MPI_Status *, MPI_Fint *), MPI_Status_f2c(const MPI_Fint *, MPI_Status *);")
	return text.String()
}

func define(facts *table.Facts, cType string, c table.Definition) string {
	name := table.CName(c.Name)
	value := cmp.Or(table.Lookup(facts.Values, cmp.Or(table.Lookup(facts.StandIns, c.Name), c.Name)), c.Value)
	for suffix, callback := range map[string]string{"DUP_FN": "COPY_VALUE", "NULL_COPY_FN": "COPY_NOTHING", "NULL_DELETE_FN": "DELETE_NOTHING"} {
		if strings.HasSuffix(name, suffix) {
			value = callback
		}
	}
	switch {
	case cType == "int" || strings.HasPrefix(cType, "enum"):
		return fmt.Sprintf("#define %s (%s)", name, value)
	case isSymbol(value):
		return fmt.Sprintf("extern char %s[];\n#define %s ((MPI_%s)%[1]s)", value, name, cType)
	}
	return fmt.Sprintf("#define %s ((%s)%s)", name, table.CName(cType), value)
}

// functions returns what a peer's library exports by the table, under whole names.
func functions(facts *table.Facts) (all []table.Function) {
	for _, f := range abi.Functions {
		if table.Lookup(abi.PeerSynonyms, f.Name) == "" {
			f.Name = "MPI_" + f.Name
			all = append(all, f)
		}
	}
	for _, f := range abi.Extensions {
		f.Name = "MPIX_" + f.Name
		all = append(all, f)
	}
	for _, synonym := range slices.Concat(abi.Synonyms, abi.PeerSynonyms, facts.Synonyms) {
		f, _ := abi.Function(synonym.Value)
		f.Name = table.CName(synonym.Name)
		all = append(all, f)
	}
	return all
}
