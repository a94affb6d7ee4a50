package transport

// A Counter is a number that only grows. Tools read it as a performance variable.
type Counter struct {
	Name    string // lower case with underscores, starting with the transport's name
	Meaning string // a sentence
	Value   uint64
}

// A Counting transport has counters: always the same ones, in the same order.
type Counting interface{ Counters() []Counter }
