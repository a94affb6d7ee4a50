// Package model tests whole modelled jobs. It has no code but its tests.
package model
