package main

import (
	"fmt"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// header returns mpi.h.
func header(abi *table.ABI) []byte {
	var p page
	p.line("/* %s */\n", notice)
	p.line("/* The standard ABI of MPI 5.0. */\n#ifndef MPI_H_ABI\n#define MPI_H_ABI\n\n#include <stdint.h>\n")
	p.line("#ifdef __cplusplus\nextern \"C\" {\n#endif\n")
	for _, t := range abi.Types {
		p.line("typedef %s MPI_%s;", t.Value, t.Name)
	}
	p.line("\ntypedef struct {\n    int MPI_SOURCE;\n    int MPI_TAG;\n    int MPI_ERROR;\n    int MPI_internal[5];\n} MPI_Status;\n")
	for _, name := range abi.Handles {
		p.line("typedef struct MPI_ABI_%s *MPI_%[1]s;", name)
	}
	for _, constants := range abi.Constants {
		p.line("")
		declareConstants(&p, constants)
	}
	p.line("")
	for _, callback := range abi.Callbacks {
		p.line("typedef %s;", callback.Declaration("MPI_"))
	}
	for _, alias := range abi.Aliases {
		p.line("typedef MPI_%s MPI_%s;", alias.Value, alias.Name)
	}
	for topic, functions := range byTopic(abi) {
		p.line("\n/* %s */", topic)
		for _, f := range functions {
			p.line("%s;\n%s;", f.Declaration("MPI_"), f.Declaration("PMPI_"))
		}
	}
	declareFortranView(&p, abi)
	p.line("\n#ifdef __cplusplus\n}\n#endif\n\n#endif")
	return p.Bytes()
}

// declareFortranView declares what C knows of Fortran's handles and statuses. The standard
// has these in its API and not in its ABI, so a program that uses them needs Navette to run.
func declareFortranView(p *page, abi *table.ABI) {
	p.line("\n/* Fortran's handles and statuses */\ntypedef int MPI_Fint;\ntypedef MPI_Status MPI_F08_status;")
	p.line("extern MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;")
	p.line("extern MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;")
	for _, synonym := range abi.Synonyms {
		f, _ := abi.Function(synonym.Value)
		f.Name = synonym.Name
		p.line("%s;\n%s;", f.Declaration("MPI_"), f.Declaration("PMPI_"))
	}
	languages := []table.Definition{{Name: "c", Value: "MPI_Status"}, {Name: "f", Value: "MPI_Fint"}, {Name: "f08", Value: "MPI_F08_status"}}
	for _, from := range languages {
		for _, to := range languages {
			if from != to {
				declaration := fmt.Sprintf("MPI_Status_%s2%s(const %s *%[1]s_status, %[4]s *%[2]s_status);", from.Name, to.Name, from.Value, to.Value)
				p.line("int %s\nint P%[1]s", declaration)
			}
		}
	}
}

func declareConstants(p *page, constants table.Constants) {
	name, enumeration := strings.CutPrefix(constants.Type, "enum")
	if !enumeration {
		for _, c := range constants.Values {
			if constants.Type == "int" { // bare, for the preprocessor's conditions
				p.line("#define %s %s", table.CName(c.Name), c.Value)
			} else {
				p.line("#define %s ((%s)%s)", table.CName(c.Name), table.CName(constants.Type), c.Value)
			}
		}
		return
	}
	var members []string
	for _, c := range constants.Values {
		members = append(members, "    "+table.CName(c.Name)+" = "+c.Value)
	}
	if body := strings.Join(members, ",\n"); name == "" {
		p.line("enum {\n%s\n};", body)
	} else {
		p.line("typedef enum MPI_%s {\n%s\n} MPI_%[1]s;", strings.TrimSpace(name), body)
	}
}
