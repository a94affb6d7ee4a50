//go:build !navette_nohooks

package engine

// Hooks is false in a build with the tag navette_nohooks, which exists to
// measure what events and the call hook cost when nobody uses them.
const Hooks = true
