package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/base/source/native"
	_ "github.com/navette-mpi/navette/internal/base/source/native/cxx"
)

// printStackFlag is how the C library runs the command when a rank has crashed.
const printStackFlag = "--print-stack"

// printStack describes return addresses, given in hexadecimal. Standard input has their process's mappings.
func printStack(list string) error {
	maps, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	var returns []uint64
	for word := range strings.FieldsSeq(list) {
		address, err := strconv.ParseUint(word, 16, 64)
		if err != nil {
			return err
		}
		returns = append(returns, address)
	}
	for _, line := range native.Mappings(maps).Describe(returns) {
		fmt.Fprintln(os.Stderr, "   ", line)
	}
	return nil
}
