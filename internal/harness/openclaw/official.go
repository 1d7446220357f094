package openclaw

import (
	"path"

	"berth/internal/compute"
	"berth/internal/fault"
	"berth/internal/toolchain"
)

// copyPlugin replaces $2 with a copy of $1, links $4 to $3, and becomes the
// command that follows. It runs inside the sandbox, with the Agent's rights.
const copyPlugin = `rm -rf "$2" && mkdir -p "${2%/*}" && cp -Rp "$1/." "$2" && mkdir -p "${4%/*}" && ln -s "$3" "$4" && shift 4 && exec "$@"`

// withOfficialPlugin makes each start of gateway begin with a fresh copy of a
// plugin that OpenClaw publishes apart. OpenClaw trusts one only if it finds it
// as an npm install in its state directory, where it also expects to be able to
// write, with a link back to OpenClaw itself.
func (h *Harness) withOfficialPlugin(gateway compute.Process, at compute.Placement, official toolchain.Package) (compute.Process, error) {
	installed, err := h.installationFor(at)
	if err != nil {
		return compute.Process{}, err
	}
	source, ok := h.cache.FindPackage(official)
	if at.Runtimes != "" {
		source = official.In(at.Runtimes)
	} else if !ok {
		return compute.Process{}, fault.New(fault.DependencyUnavailable, "%s is not installed yet. Deploy the Agent again", official.Title)
	}
	target := path.Join(at.State, "npm", "projects", path.Base(official.Name))
	gateway.Command = append([]string{
		"/bin/sh", "-c", copyPlugin, "sh",
		source, target, npmPackage.Root(installed.dir), npmPackage.Root(official.Root(target)),
	}, gateway.Command...)
	gateway.Installs = append(gateway.Installs, source)
	return gateway, nil
}
