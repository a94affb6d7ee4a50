package main

// A conversion makes a Go argument of one or more C arguments. Its checks are
// written out in each adapter, since a call to a helper would cost as much again.
type conversion struct {
	// shape matches the C types that it takes, each followed by a space. Every
	// level of pointer or array is a star.
	shape string
	// code declares the variable VAR, or returns an error. @ is the first word, $
	// the name of its parameter, and #0, #1 and #2 are the integer arrays in that
	// word and the next ones.
	code string
}

const (
	integer     = `(int|Count|Aint|Offset)`
	anyHandle   = `(Comm|Datatype|Errhandler|File|Group|Info|Message|Op|Request|Session|Win)`
	buffer      = `void\* ` + integer + ` Datatype `
	blockArrays = `void\* ` + integer + `\* ` + integer + `\* `
)

// conversions are keyed by the type of the Go parameter. Package bind documents them.
var conversions = map[string]conversion{
	"int":             {integer + ` `, value("f.int(@)")},
	"bool":            {`int `, value("f.int(@) != 0")},
	"address":         {`\w+\*+ `, value("f.address(@)")},
	"*address":        {`void\* `, variable("address")},
	"string":          {`char\* `, fallible("f.address(@).string($)")},
	"text":            {`char\* `, fallible("f.text(@, $)")},
	"integers":        {integer + `\*+ `, value("#0")},
	"*int32":          {`int\* `, variable("int32")},
	"*status":         {`Status\* `, variable("status")},
	"statuses":        {`Status\* `, value("statuses{f.address(@).as[status]()}")},
	"handle":          {anyHandle + ` `, value("f.handle(@)")},
	"*handle":         {anyHandle + `\* `, variable("handle")},
	"handles":         {anyHandle + `\* `, value("f.handles(@, $)")},
	"*communicator":   {`Comm `, object("communicators")},
	"*dataType":       {`Datatype `, object("datatypes")},
	"*errorHandler":   {`Errhandler `, object("errorHandlers")},
	"*groupObject":    {`Group `, object("groups")},
	"*infoObject":     {`Info `, object("infos")},
	"*operator":       {`Op `, object("operators")},
	"*session":        {`Session `, object("sessions")},
	"*fileObject":     {`File `, object("files")},
	"*windowObject":   {`Win `, object("windows")},
	"*place":          {`int Aint ` + integer + ` Datatype `, value("new(place)") + "if err := readPlace(VAR, f, @); err != nil {\nreturn err\n}\n"},
	"hints":           {`Info `, fallible("hintsOf(f.handle(@))")},
	"toolWord":        {`T_\w+ `, value("toolWord(f.int(@))")},
	"span":            {buffer, value("spanAt(f, @)")},
	"datatype.Buffer": {buffer, fallible("spanAt(f, @).buffer()")},
	"*comm.Side":      {buffer + `int int `, value("new(comm.Side)") + "if err := readEnvelope(VAR, f, @); err != nil {\nreturn err\n}\n"},
	"*side":           {buffer, value("&side{span: spanAt(f, @)}")},
	"*sideV":          {blockArrays + `Datatype `, value("&side{span: span{f.address(@), 0, f.handle(@+3)}, counts: #1, offsets: #2}")},
	"*sideW": {blockArrays + `Datatype\* `,
		value(`&side{span: span{at: f.address(@)}, counts: #1, offsets: #2, datatypes: f.handles(@+3, "types")}`)},
}

func value(expression string) string { return "VAR := " + expression + "\n" }

func fallible(expression string) string {
	return "VAR, err := " + expression + "\nif err != nil {\nreturn err\n}\n"
}

func variable(goType string) string {
	return value("f.address(@).as["+goType+"]()") + "if VAR == nil {\nreturn isNull($)\n}\n"
}

func object(table string) string {
	return value(table+".find(f.handle(@))") + "if VAR == nil {\nreturn " + table + ".kind.invalid(f.handle(@))\n}\n"
}
