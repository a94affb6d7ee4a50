package vector

// Available returns the sets that this processor can run, fastest first.
func Available() []*Set { return []*Set{&neon} }
