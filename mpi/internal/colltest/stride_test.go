//go:build !race

package colltest

const stride = 1
