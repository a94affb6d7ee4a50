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

// conversions are keyed by the type of the Go parameter, as package bind spells it. That package documents them.
var conversions = map[string]conversion{
	"int":             {integer + ` `, value("f.Int(@)")},
	"bool":            {`int `, value("f.Int(@) != 0")},
	"cmem.Address":    {`\w+\*+ `, value("f.Address(@)")},
	"*cmem.Address":   {`void\* `, variable("cmem.Address")},
	"string":          {`char\* `, fallible("f.Address(@).ReadString($)")},
	"cmem.Text":       {`char\* `, fallible("f.Text(@, $)")},
	"cmem.Integers":   {integer + `\*+ `, value("#0")},
	"*int32":          {`int\* `, variable("int32")},
	"*Status":         {`Status\* `, variable("bind.Status")},
	"Statuses":        {`Status\* `, value("bind.Statuses{First: f.Address(@).As[bind.Status]()}")},
	"abi.Handle":      {anyHandle + ` `, value("f.Handle(@)")},
	"*abi.Handle":     {anyHandle + `\* `, variable("abi.Handle")},
	"cmem.Handles":    {anyHandle + `\* `, value("f.Handles(@, $)")},
	"*Comm":           object("Comm"),
	"*Datatype":       object("Datatype"),
	"*Errhandler":     object("Errhandler"),
	"*File":           object("File"),
	"*Group":          object("Group"),
	"*Info":           object("Info"),
	"*Op":             object("Op"),
	"*Session":        object("Session"),
	"*Win":            object("Win"),
	"Hints":           {`Info `, fallible("bind.HintsOf(f.Handle(@))")},
	"Word":            {`T_\w+ `, value("mpit.Word(f.Int(@))")},
	"RawBuffer":       {buffer, value("bind.RawBufferAt(f, @)")},
	"datatype.Buffer": {buffer, fallible("bind.RawBufferAt(f, @).Buffer()")},
	"*Target":         {`int Aint ` + integer + ` Datatype `, filled("bind.Target", "bind.ReadTarget")},
	"*comm.Side":      {buffer + `int int `, filled("comm.Side", "bind.ReadEnvelope")},
	"*Side":           {buffer, value("&bind.Side{RawBuffer: bind.RawBufferAt(f, @)}")},
	"*SideV": {blockArrays + `Datatype `,
		value("&bind.Side{RawBuffer: bind.RawBuffer{At: f.Address(@), Datatype: f.Handle(@+3)}, Counts: #1, Offsets: #2}")},
	"*SideW": {blockArrays + `Datatype\* `,
		value(`&bind.Side{RawBuffer: bind.RawBuffer{At: f.Address(@)}, Counts: #1, Offsets: #2, Datatypes: f.Handles(@+3, "types")}`)},
}

func value(expression string) string { return "VAR := " + expression + "\n" }

func fallible(expression string) string {
	return "VAR, err := " + expression + "\nif err != nil {\nreturn err\n}\n"
}

func filled(goType, fill string) string {
	return value("new("+goType+")") + "if err := " + fill + "(VAR, f, @); err != nil {\nreturn err\n}\n"
}

func variable(goType string) string {
	return value("f.Address(@).As["+goType+"]()") + "if VAR == nil {\nreturn cmem.ErrNull($)\n}\n"
}

func object(kind string) conversion {
	return conversion{kind + " ", value("bind."+kind+"s.Find(f.Handle(@))") + "if VAR == nil {\nreturn handle." + kind + ".Invalid(f.Handle(@))\n}\n"}
}
