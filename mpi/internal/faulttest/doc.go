// Package faulttest holds the tests of jobs that outlive their ranks.
package faulttest
