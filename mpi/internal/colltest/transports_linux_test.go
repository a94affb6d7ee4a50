package colltest

var transports = []string{"", "shm", "tcp"}
