package fault

import "fmt"

// Class is an error class of the standard, numbered as in its ABI.
type Class int

// The classes.
const (
	Success Class = iota
	Buffer
	Count
	Type
	Tag
	Comm
	Rank
	Request
	Root
	Group
	Op
	Topology
	Dims
	Arg
	Unknown
	Truncate
	Other
	Intern
	Pending
	InStatus
	Access
	Amode
	Assert
	BadFile
	Base
	Conversion
	Disp
	DupDatarep
	FileExists
	FileInUse
	File
	InfoKey
	InfoNoKey
	InfoValue
	Info
	IO
	Keyval
	LockType
	Name
	NoMem
	NotSame
	NoSpace
	NoSuchFile
	Port
	Quota
	ReadOnly
	RMAAttach
	RMAConflict
	RMARange
	RMAShared
	RMASync
	Service
	Size
	Spawn
	UnsupportedDatarep
	UnsupportedOperation
	Win
	RMAFlavor
	ProcAborted
	ValueTooLarge
	Session
	Errhandler
	ABI
)

var classTexts = [...]string{
	Success:              "success",
	Buffer:               "invalid buffer",
	Count:                "invalid count",
	Type:                 "invalid datatype",
	Tag:                  "invalid tag",
	Comm:                 "invalid communicator",
	Rank:                 "invalid rank",
	Request:              "invalid request",
	Root:                 "invalid root",
	Group:                "invalid group",
	Op:                   "invalid operator",
	Topology:             "invalid topology",
	Dims:                 "invalid dimensions",
	Arg:                  "invalid argument",
	Unknown:              "unknown error",
	Truncate:             "message truncated",
	Other:                "other error",
	Intern:               "internal error",
	Pending:              "request pending",
	InStatus:             "error in a status",
	Access:               "permission denied",
	Amode:                "invalid access mode",
	Assert:               "invalid assertion",
	BadFile:              "invalid file name",
	Base:                 "invalid base address",
	Conversion:           "value cannot be converted",
	Disp:                 "invalid displacement",
	DupDatarep:           "data representation already defined",
	FileExists:           "file exists",
	FileInUse:            "file in use",
	File:                 "invalid file",
	InfoKey:              "invalid info key",
	InfoNoKey:            "no such info key",
	InfoValue:            "invalid info value",
	Info:                 "invalid info",
	IO:                   "input or output failed",
	Keyval:               "invalid attribute key",
	LockType:             "invalid lock type",
	Name:                 "no such service name",
	NoMem:                "out of memory",
	NotSame:              "ranks disagree on an argument",
	NoSpace:              "no space left",
	NoSuchFile:           "no such file",
	Port:                 "invalid port",
	Quota:                "quota exceeded",
	ReadOnly:             "read-only file",
	RMAAttach:            "memory cannot be attached",
	RMAConflict:          "conflicting window accesses",
	RMARange:             "access outside the window",
	RMAShared:            "memory cannot be shared",
	RMASync:              "access outside an epoch",
	Service:              "invalid service name",
	Size:                 "invalid size",
	Spawn:                "processes cannot be started",
	UnsupportedDatarep:   "unsupported data representation",
	UnsupportedOperation: "unsupported operation",
	Win:                  "invalid window",
	RMAFlavor:            "wrong kind of window",
	ProcAborted:          "peer has failed",
	ValueTooLarge:        "value too large",
	Session:              "invalid session",
	Errhandler:           "invalid error handler",
	ABI:                  "ABI error",
}

func (c Class) Error() string {
	if text, ok := extensionTexts[c]; ok {
		return text
	}
	if c < 0 || int(c) >= len(classTexts) {
		return fmt.Sprintf("error class %d", int(c))
	}
	return classTexts[c]
}
