// Package version names this release of Navette.
package version

// Release is the version that users see.
const Release = "0.1.0"

// Protocol is the release and the revision of all that processes say to one another. Every
// handshake refuses another. The revision grows with each change to a frame or a message.
const Protocol = Release + "/9"
