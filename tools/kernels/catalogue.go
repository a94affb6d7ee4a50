package main

import (
	"fmt"
	"slices"
)

// unroll is how many registers of each operand one turn of a main loop takes.
const unroll = 4

// element is a number format; it prints as its name in package vector.
type element struct {
	family string
	bits   int
}

func (e element) String() string  { return fmt.Sprint(e.family, e.bits) }
func (e element) isInteger() bool { return e.family == "Int" || e.family == "Uint" }

var (
	float16  = element{"Float", 16}
	bfloat16 = element{"BFloat", 16}
	elements = []element{
		{"Int", 8}, {"Int", 16}, {"Int", 32}, {"Int", 64},
		{"Uint", 8}, {"Uint", 16}, {"Uint", 32}, {"Uint", 64},
		float16, bfloat16, {"Float", 32}, {"Float", 64},
	}
	operations = []string{"Sum", "Prod", "Min", "Max", "And", "Or", "Xor"}
)

type kernel struct {
	operation string
	element
}

func (k kernel) isBitwise() bool {
	return k.operation == "And" || k.operation == "Or" || k.operation == "Xor"
}

// representative returns the one kernel that serves all those with k's results.
func (k kernel) representative() kernel {
	switch {
	case k.isBitwise():
		k.element = element{"Uint", 8}
	case k.isInteger() && (k.operation == "Sum" || k.operation == "Prod"):
		k.family = "Uint"
	}
	return k
}

// set describes a vector.Set.
type set struct {
	Name, Prefix string
	Width        int
	Table        map[string][]entry // by operation
	Functions    []string
}

type entry struct {
	Element  element
	Function string
}

// fill calls emit once for each function that the set needs.
func (s *set) fill(supports func(kernel) bool, emit func(function string, k kernel)) {
	s.Table = map[string][]entry{}
	for _, operation := range operations {
		for _, e := range elements {
			k := kernel{operation, e}
			if k.isBitwise() && !k.isInteger() || !supports(k) {
				continue
			}
			k = k.representative()
			function := s.Prefix + operation + k.String()
			s.Table[operation] = append(s.Table[operation], entry{e, function})
			if !slices.Contains(s.Functions, function) {
				s.Functions = append(s.Functions, function)
				emit(function, k)
			}
		}
	}
}
