package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/table"
)

// A conversion makes a Go argument of one or more C arguments.
type conversion struct {
	// shape matches the C types that it takes, each followed by a space. Every
	// level of pointer or array is a star.
	shape string
	// code is the Go expression. @ is the first word, $ the name of its parameter,
	// and #0, #1 and #2 are the integer arrays in that word and the next ones.
	code string
}

const (
	integer     = `(int|Count|Aint|Offset)`
	anyHandle   = `(Comm|Datatype|Errhandler|File|Group|Info|Message|Op|Request|Session|Win)`
	blockArrays = `void\* ` + integer + `\* ` + integer + `\* `
)

// conversions are keyed by the type of the Go parameter. Package bind documents them.
var conversions = map[string]conversion{
	"int":             {integer + ` `, "f.int(@)"},
	"bool":            {`int `, "f.int(@) != 0"},
	"address":         {`\w+\*+ `, "f.address(@)"},
	"*address":        {`void\* `, "c.variable[address](@, $)"},
	"string":          {`char\* `, "c.string(@, $)"},
	"text":            {`char\* `, "text{c.variable[byte](@, $)}"},
	"integers":        {integer + `\*+ `, "#0"},
	"*int32":          {`int\* `, "c.variable[int32](@, $)"},
	"*status":         {`Status\* `, "c.variable[status](@, $)"},
	"statuses":        {`Status\* `, "statuses{f.address(@).as[status]()}"},
	"handle":          {anyHandle + ` `, "f.handle(@)"},
	"*handle":         {anyHandle + `\* `, "c.variable[handle](@, $)"},
	"handles":         {anyHandle + `\* `, "handles{f.address(@), $}"},
	"*communicator":   {`Comm `, "c.object(&communicators, @)"},
	"*dataType":       {`Datatype `, "c.object(&datatypes, @)"},
	"*errorHandler":   {`Errhandler `, "c.object(&errorHandlers, @)"},
	"*groupObject":    {`Group `, "c.object(&groups, @)"},
	"*infoObject":     {`Info `, "c.object(&infos, @)"},
	"hints":           {`Info `, "c.hints(@)"},
	"*operator":       {`Op `, "c.object(&operators, @)"},
	"datatype.Buffer": {`void\* ` + integer + ` Datatype `, "c.buffer(@)"},
	"*comm.Side":      {`void\* ` + integer + ` Datatype int int `, "c.side(new(comm.Side), @)"},
	"span":            {`void\* ` + integer + ` Datatype `, "f.span(@)"},
	"*side":           {`void\* ` + integer + ` Datatype `, "&side{span: f.span(@)}"},
	"*sideV":          {blockArrays + `Datatype `, "&side{span: span{f.address(@), 0, f.handle(@+3)}, counts: #1, offsets: #2}"},
	"*sideW":          {blockArrays + `Datatype\* `, `&side{span: span{at: f.address(@)}, counts: #1, offsets: #2, datatypes: handles{f.address(@+3), "types"}}`},
}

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
		expression, err := a.argument(goType)
		if err != nil {
			return "", err
		}
		arguments = append(arguments, fmt.Sprint("a", i))
		a.line("a%d := %s", i, expression)
	}
	if len(a.operands) > 0 {
		return "", fmt.Errorf("nothing takes the parameter %s", a.operands[0].Name)
	}
	body := a.String()
	if checks.MatchString(body) {
		body = "c := checker{Frame: f}\n" + body + "if c.err != nil {\nreturn c.err\n}\n"
	}
	call := fmt.Sprintf("mpi%s(%s)\n", camel(f.Meaning), strings.Join(arguments, ", "))
	if variables == "" {
		return body + "return " + call, nil
	}
	return body + variables + "err := " + call + stores + "return err\n", nil
}

var checks = regexp.MustCompile(`\bc\.`)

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
		case goType == "handle":
			cType, value = "handle", fmt.Sprintf("r%d.or(MPI_%s_NULL)", i, strings.ToUpper(o.Type))
		case goType == "bool":
			cType, value = "int32", fmt.Sprintf("flag(r%d)", i)
		case o.Type == "int":
			cType, value = "int32", fmt.Sprintf("narrow(r%d)", i)
		}
		a.line("p%d := c.variable[%s](%d, %q)", i, cType, o.word, o.Name)
		variables, stores = fmt.Sprintf("r%d, %s", i, variables), fmt.Sprintf("*p%d = %s\n%s", i, value, stores)
	}
	return variables, stores, nil
}

func (a *adapter) argument(goType string) (string, error) {
	switch {
	case goType == "large":
		return fmt.Sprintf("large(%t)", a.function.Large), nil
	case goType == "form":
		return a.form(), nil
	case len(a.operands) > 0 && a.operands[0].Type == "":
		a.operands = a.operands[1:]
		return "*new(" + goType + ")", nil
	}
	c, ok := conversions[goType]
	if !ok {
		return "", fmt.Errorf("there is no conversion to %s", goType)
	}
	taken := a.operands[:min(strings.Count(c.shape, " "), len(a.operands))]
	a.operands = a.operands[len(taken):]
	shape, code := "", c.code
	for i, o := range taken {
		shape += o.Type + strings.Repeat("*", o.Stars+strings.Count(o.Array, "[")) + " "
		array := fmt.Sprintf("integers{f.address(%d), %t, %q}", o.word, o.Type != "int", o.Name)
		code = strings.ReplaceAll(code, fmt.Sprint("#", i), array)
	}
	if !regexp.MustCompile("^" + c.shape + "$").MatchString(shape) {
		return "", fmt.Errorf("%s cannot be made from %q", goType, shape)
	}
	return strings.NewReplacer("@", fmt.Sprint(taken[0].word), "$", `"`+taken[0].Name+`"`).Replace(code), nil
}

// form takes the parameters that the non-blocking and persistent forms add.
func (a *adapter) form() string {
	last := len(a.operands) - 1
	switch word := a.operands[last].word; a.function.Form {
	case table.Immediate:
		a.operands = a.operands[:last]
		return fmt.Sprintf(`form{request: c.variable[handle](%d, "request")}`, word)
	case table.Persistent:
		a.operands = a.operands[:last-1]
		a.line("c.hints(%d)", word-1)
		return fmt.Sprintf(`form{request: c.variable[handle](%d, "request"), persistent: true}`, word)
	}
	return "form{}"
}
