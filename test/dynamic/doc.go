// Package dynamic holds the tests of jobs that meet. They run side by side
// in one process, and find each other as separate jobs do.
package dynamic
