package jobs_test

// Trial runs start this executable again as the commands plugin, a role that package farm gives it.
import _ "github.com/solverfarm/solverfarm/farm"
