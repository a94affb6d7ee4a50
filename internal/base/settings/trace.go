package settings

// Trace is the directory of a trace, or empty.
var Trace = define("trace", "dir", "",
	"Record the job's calls and messages in this directory, for navette trace.",
	func(path string) (string, error) { return path, nil })
