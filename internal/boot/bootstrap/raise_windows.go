package bootstrap

// raise does nothing: Windows has no signals, and the process is ended when
// the grace period is over.
func raise(string) {}
