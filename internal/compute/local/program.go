package local

import (
	"berth/internal/compute"
)

// program is one of the processes that an Agent runs, and where it listens.
type program struct {
	compute.Process
	role role
	port int
}

func (d *Driver) programsOf(agentID string, process compute.Process) (programs []program) {
	for i, member := range process.Members() {
		programs = append(programs, program{member, role(i), d.ports.of(holder{agentID, role(i)})})
	}
	return programs
}
