// Package footprint lets the Go runtime of a program that imports it live under
// the limits that batch systems set. The runtime reserves only the address space
// that it uses, and when it cannot get memory or a thread, the process ends with
// one line that names the limit.
//
// It works on the runtime's calls into C, so it does nothing without cgo, or off Linux.
package footprint
