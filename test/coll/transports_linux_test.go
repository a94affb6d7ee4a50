package coll

var transports = []string{"", "shm", "tcp"}
