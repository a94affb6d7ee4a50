//go:build navette_nohooks

package engine

// Hooks is false, so no tool sees anything.
const Hooks = false
