package fault

// Classes of the extension for fault tolerance, which the ABI lacks. A failed
// process has the standard's own class, ProcAborted.
const (
	ProcFailedPending Class = 102 + iota
	Revoked
)

var extensionTexts = map[Class]string{
	ProcFailedPending: "a possible sender has failed, and the receive is still pending",
	Revoked:           "communicator revoked",
}

// Known reports whether c is a class, of the standard or of the extension.
func (c Class) Known() bool { return 0 <= c && int(c) < len(classTexts) || extensionTexts[c] != "" }
