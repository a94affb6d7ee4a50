// Package rma holds the tests of one-sided communication, which run each
// kind of window over each way in which ranks can reach one another.
package rma
