// Package endtoend tests the examples and the bad solvers through "solverfarm run".
package endtoend
