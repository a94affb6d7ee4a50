//go:build !amd64 && !arm64

package vector

// Available returns the sets that this processor can run, fastest first.
func Available() []*Set { return nil }
