// Package proc asks the operating system about clocks, cores and process trees.
// Beyond [CPUTime] it works on Linux only; elsewhere [Supported] says so.
package proc
