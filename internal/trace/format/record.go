// Package format writes and reads the trace of one process.
// docs/reference/formats.md describes the bytes.
//
// The records carry no message or collective numbers, so tracing changes nothing
// on the wire. Order pairs them: the nth send with a given context, source, tag
// and destination is the nth such arrival, and the nth Part with a given
// context, leaders, series and form is the same collective in every member.
package format

import "time"

// Version is the number of the format that is written, and the newest that is read.
const Version = 2

// Extension ends the name of a trace file.
const Extension = ".nvtrace"

// None is a peer or a tag that is absent, a wildcard, or outside the job.
const None = -1

// A Header says whose trace a file is.
type Header struct {
	Job       uint64 // the same in all files of a run, and not the job's secret
	WorldSize int
	FirstRank int // the process hosts Ranks ranks from this one on
	Ranks     int
	Host      string
	Site      string // of the host. It and Cores are empty if unknown, as in format 1
	Cores     int
	Program   string
	Origin    time.Time // the wall clock when the records' clock read zero
	Modelled  bool      // times are virtual, and common to all ranks
}

// A Class says what the calls of a site do.
type Class uint8

// The classes.
const (
	Other           Class = iota
	Send                  // blocking, in any mode
	Receive               // blocking; also Sendrecv and a blocking probe
	Start                 // a send or receive that returns a request; Start and Startall
	Wait                  // Wait and its kin
	Test                  // Test and its kin; a probe that does not block
	Collective            // blocking, among all members of the context
	CollectiveStart       // a collective that returns a request
	OneSided
	FileAccess
	Region // a stretch of the program that the user named
	classes
)

// A Site is a line of the program that makes a call or starts a region.
type Site struct {
	Name     string // such as "Send" or "MPI_Send", or the user's name for a region
	Class    Class
	File     string // without debug information, the executable and an offset
	Line     int    // or 0
	Function string
}

// NoOpSuffix ends the name of a site whose accumulations only read.
const NoOpSuffix = " (no op)"

// A SiteID counts the sites of a file from 0.
type SiteID int

// A Span names a call or region from Enter to Leave. It is then used again.
type Span int

// A Call is the start of a call or a region, which needs only Site.
type Call struct {
	Site    SiteID
	Context uint64 // of the communicator, or 0
	Members int    // of a collective: how many ranks make the call
	Leader  int    // of a collective: the lowest world rank that is rank 0 of a group. Format 1 has 0
	Peer    int    // the world rank of the destination, source or root, or None
	Tag     int
	Bytes   int
}

// A Kind is the type of a record.
type Kind uint8

// The first 17 kinds are the inner events, numbered as in PERUSE and in the engine.
const (
	RequestActivate Kind = iota
	RequestMatchUnexpected
	PostedInsert
	PostedRemove
	TransferBegin
	TransferContinue
	TransferEnd
	RequestComplete
	RequestNotify
	MessageArrived
	UnexpectedInsert
	UnexpectedRemove
	MessageMatchPosted
	PostedSearchBegin
	PostedSearchEnd
	UnexpectedSearchBegin
	UnexpectedSearchEnd

	Enter
	Leave
	ClockOffset
	siteDefinition
	end
	Alive

	// Format 2 adds these.
	PartStart
	PartComplete
	PartNotice
	blockList
)

// An Event is an inner event.
type Event struct {
	Kind        Kind
	Send        bool
	Synchronous bool   // a send that cannot complete before its receive has begun
	Internal    bool   // the library's own message, such as a step of a collective
	Rank        int    // in the world. A RequestNotify needs only Request
	Request     uint64 // unique among the live requests of the process; 0 for a message alone
	Context     uint64
	Source      int // the sender's rank in the communicator, also in a send
	Peer        int // of a send, the destination's world rank, or None
	Tag         int
	Bytes       int
}
