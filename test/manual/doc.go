// Package manual holds the tests of the README and docs. Those of the links are part of
// "make test"; "make test-manual" adds those of the blocks.
//
// What happens to a fenced block depends on its language:
//
//	any    if its first line is a comment with a file's name, it is saved as that file, for the page's commands
//	sh     each line is run, and must succeed
//	text   its lines must be in the output of the sh block before it
//	go     a fragment is type-checked among the variables of testdata/context.go
//
// Anything else fails, unless exceptions_test.go accounts for it.
package manual
