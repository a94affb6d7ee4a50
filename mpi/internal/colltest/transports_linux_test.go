package colltest

var transports = []string{"auto", "shm", "tcp"}
