package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/capi/internal/table"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	const root = "../../.."
	files, err := generate(root)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(root, name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is out of date (%v); run go generate ./capi/...", name, err)
		}
	}
}

func parse(t *testing.T, lines string) *table.ABI {
	abi, err := table.Parse("[functions Topic]\n" + lines)
	if err != nil {
		t.Fatal(err)
	}
	return abi
}

func TestSignatureMustFitTheFunction(t *testing.T) {
	f := parse(t, "Ask(Comm comm, int n, >int answer)").Functions[0]
	for want, s := range map[string]signature{
		"nothing takes the parameter n":      {"", []string{"*Comm"}, []string{"int"}, true},
		`*Datatype cannot be made from`:      {"", []string{"*Datatype", "int"}, []string{"int"}, true},
		"there is no conversion to float64":  {"", []string{"*Comm", "float64"}, []string{"int"}, true},
		"there is no parameter for a result": {"", []string{"*Comm", "int"}, []string{"int", "int"}, true},
	} {
		if _, err := adapt(f, s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", s, err, want)
		}
	}
}

func TestAFunctionWithoutAnImplementationIsRefused(t *testing.T) {
	_, err := goCalls(parse(t, "Local()\nLack(int|Count n)"), implementations{inC: map[string]bool{"Local": false}})
	if err == nil || !strings.Contains(err.Error(), "write Lack") {
		t.Errorf("got %v", err)
	}
}
