//go:build !race

package coll

const stride = 1
