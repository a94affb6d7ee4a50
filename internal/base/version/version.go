// Package version names this release of Navette.
package version

// Release is the version that users see. All parts of a job must have the same.
const Release = "0.1.0"
