//go:build race

package coll

// The race detector is slow, so the sweeps take only every so many rank counts and roots.
const stride = 6
