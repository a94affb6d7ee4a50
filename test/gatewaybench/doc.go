// Package gatewaybench measures gateways in whole jobs, each beside plain TCP
// on the same link. It holds only benchmarks; docs/reference/performance.md has their figures.
package gatewaybench
