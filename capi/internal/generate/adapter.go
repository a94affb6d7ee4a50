package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// An operand is a C parameter and its place in the frame.
type operand struct {
	table.Param
	word int
}

// An adapter is the body of a function that calls an implementation.
type adapter struct {
	page
	function table.Function
	operands []operand // those that are not yet accounted for
}

// adapt returns the statements that call the implementation of f. Its results
// go to the last results of f, and its parameters take the others in order.
func adapt(f table.Function, implementation signature) (string, error) {
	a := adapter{function: f}
	word := 0
	for _, p := range f.Params {
		a.operands = append(a.operands, operand{p, word})
		if p.Type != "" {
			word++
		}
	}
	variables, stores, err := a.results(implementation.results)
	if err != nil {
		return "", err
	}
	var arguments []string
	for i, goType := range implementation.params {
		arguments = append(arguments, fmt.Sprint("a", i))
		if err := a.argument(arguments[i], goType); err != nil {
			return "", err
		}
	}
	if len(a.operands) > 0 {
		return "", fmt.Errorf("nothing takes the parameter %s", a.operands[0].Name)
	}
	call := fmt.Sprintf("%s(%s)\n", implementation.name, strings.Join(arguments, ", "))
	switch {
	case implementation.fallible && variables == "":
		a.WriteString("return " + call)
	case implementation.fallible:
		a.WriteString(variables + "failure := " + call + stores + "return failure\n")
	case variables == "":
		a.WriteString(call + "return nil\n")
	default:
		a.WriteString(strings.TrimSuffix(variables, ", ") + " := " + call + stores + "return nil\n")
	}
	return a.String(), nil
}

// declare writes the code of a conversion, for a variable and its first operand.
func (a *adapter) declare(name, code string, o operand) {
	a.WriteString(strings.NewReplacer("VAR", name, "@", fmt.Sprint(o.word), "$", `"`+o.Name+`"`).Replace(code))
}

func (a *adapter) results(goTypes []string) (variables, stores string, err error) {
	at := len(a.operands) - 1
	for i, goType := range slices.Backward(goTypes) {
		for at >= 0 && !a.operands[at].Result {
			at--
		}
		if at < 0 {
			return "", "", fmt.Errorf("there is no parameter for a result of type %s", goType)
		}
		o := a.operands[at]
		a.operands, at = slices.Delete(a.operands, at, at+1), at-1
		if o.Type == "" {
			variables = "_, " + variables
			continue
		}
		cType, value := "int64", fmt.Sprintf("int64(r%d)", i)
		switch {
		case goType == "abi.Handle":
			cType, value = goType, fmt.Sprintf("r%d.Or(abi.MPI_%s_NULL)", i, strings.ToUpper(o.Type))
		case goType == "bool":
			cType, value = "int32", fmt.Sprintf("cmem.Flag(r%d)", i)
		case o.Type == "int":
			cType, value = "int32", fmt.Sprintf("cmem.Narrow(r%d)", i)
		}
		a.declare(fmt.Sprint("p", i), variable(cType), o)
		variables, stores = fmt.Sprintf("r%d, %s", i, variables), fmt.Sprintf("*p%d = %s\n%s", i, value, stores)
	}
	return variables, stores, nil
}

func (a *adapter) argument(name, goType string) error {
	switch {
	case goType == "Large":
		a.line("%s := bind.Large(%t)", name, a.function.Large)
		return nil
	case goType == "Form":
		a.form(name)
		return nil
	case goType == "*mpiio.Access":
		a.access(name)
		return nil
	case goType == "*engine.Rank":
		a.line("if err := self.Running(); err != nil {\nreturn err\n}\n%s := self.Rank", name)
		return nil
	case len(a.operands) > 0 && a.operands[0].Type == "":
		a.operands = a.operands[1:]
		a.line("var %s %s", name, goType)
		return nil
	}
	c, ok := conversions[goType]
	if !ok {
		return fmt.Errorf("there is no conversion to %s", goType)
	}
	taken := a.operands[:min(strings.Count(c.shape, " "), len(a.operands))]
	a.operands = a.operands[len(taken):]
	shape, code := "", c.code
	for i, o := range taken {
		shape += o.Type + strings.Repeat("*", o.Stars+strings.Count(o.Array, "[")) + " "
		array := fmt.Sprintf("f.Integers(%d, %t, %q)", o.word, o.Type != "int", o.Name)
		code = strings.ReplaceAll(code, fmt.Sprint("#", i), array)
	}
	if !regexp.MustCompile("^" + c.shape + "$").MatchString(shape) {
		return fmt.Errorf("%s cannot be made from %q", goType, shape)
	}
	a.declare(name, code, taken[0])
	return nil
}

// access takes the offset of a read or write, if it has one.
func (a *adapter) access(name string) {
	var flags []string
	for word := range strings.SplitSeq(fileAccess.FindStringSubmatch(a.function.Meaning)[2], "_") {
		flags = append(flags, "mpiio."+camel(word))
	}
	a.line("%s := &mpiio.Access{Kind: %s}", name, strings.Join(flags, "|"))
	if a.operands[0].Type == "Offset" {
		a.declare(name, "VAR.Index = f[@]\n", a.operands[0])
		a.operands = a.operands[1:]
	}
}

// form takes the parameters that the non-blocking and persistent forms add.
func (a *adapter) form(name string) {
	if a.function.Form == table.Blocking {
		a.line("var %s bind.Form", name)
		return
	}
	last := len(a.operands) - 1
	a.declare("request", variable("abi.Handle"), a.operands[last])
	if a.function.Form == table.Persistent {
		last--
		a.declare("", "if _, err := bind.HintsOf(f.Handle(@)); err != nil {\nreturn err\n}\n", a.operands[last])
	}
	a.operands = a.operands[:last]
	a.line("%s := bind.Form{Request: request, Persistent: %t}", name, a.function.Form == table.Persistent)
}
