// Package yama says who may read and write this process's memory under Linux's
// Yama. With ptrace_scope 1, the default of Ubuntu, only its ancestors may, and
// the descendants of one process that it names.
package yama
