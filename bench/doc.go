// Package bench holds Causeway's benchmarks and their targets. It is a module
// of its own, so that what it measures against stays out of the main go.mod.
// docs/performance.md has the method and the figures.
package bench
