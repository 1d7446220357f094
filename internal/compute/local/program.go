package local

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"berth/internal/compute"
	"berth/internal/fault"
)

// program is one of the processes that an Agent runs, and where it listens.
type program struct {
	compute.Process
	role role
	port int
}

// programsOf checks process and its companion. It returns them by role, with
// the files of both.
func (d *Driver) programsOf(agentID string, process compute.Process) ([]program, map[string][]byte, error) {
	var programs []program
	files := map[string][]byte{}
	for role, next := principal, &process; next != nil; role, next = role+1, next.Companion {
		if role > companion {
			return nil, nil, errors.New("a companion cannot have a companion")
		}
		if err := checkProcess(*next); err != nil {
			return nil, nil, err
		}
		for name, content := range next.Files {
			if _, taken := files[name]; taken {
				return nil, nil, fmt.Errorf("both processes have a file named %q", name)
			}
			files[name] = content
		}
		programs = append(programs, program{*next, role, d.ports.of(holder{agentID, role})})
	}
	return programs, files, nil
}

func checkProcess(process compute.Process) error {
	if len(process.Command) == 0 || !filepath.IsAbs(process.Command[0]) {
		return errors.New("the command must begin with an absolute path")
	}
	if !strings.HasPrefix(process.ReadyPath, "/") {
		return fmt.Errorf("ready path %q must begin with a slash", process.ReadyPath)
	}
	for name := range process.Files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("file name %q leads out of the settings directory", name)
		}
	}
	for name, value := range process.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fault.New(fault.InvalidRequest, "%q cannot be the name of an environment variable. Rename it", name)
		}
		if strings.ContainsRune(value, 0) {
			return fault.New(fault.InvalidRequest, "The value of %s contains a NUL character. Remove it", name)
		}
	}
	return nil
}
