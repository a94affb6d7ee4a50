// Package fault holds the tests of jobs that outlive their ranks.
package fault
