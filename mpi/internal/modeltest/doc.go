// Package modeltest tests whole modelled jobs. It has no code but its tests.
package modeltest
