package doctor

import (
	"context"
	"os/exec"
	"strings"

	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/harness/codex"
	"berth/internal/harness/openclaw"
	"berth/internal/toolchain"
)

// Tools checks the programs that Berth and its local Agents need, and installs none.
func Tools(ctx context.Context, cache *toolchain.Cache) Check {
	const install = "Run “berth runtime install”"
	check := Check{Name: "Tools"}
	var present []string
	need := func(name, version string, has bool, fix string) {
		if has {
			present = append(present, name+" "+version)
		} else {
			check.Findings = append(check.Findings, Finding{Problem: name + " is missing, or does not run", Fix: fix})
		}
	}

	git, _ := local.FindProgram("git")
	version, runs := versionOf(ctx, git)
	need("git", version, runs, "Install the system's git package. Agents look for it in /usr/local/bin, /usr/bin and /bin")
	node, _ := cache.FindNode()
	version, runs = versionOf(ctx, node.Path)
	need("Node.js", version, runs, install)
	need("OpenClaw", openclaw.Version, openclaw.New(cache).Installed(), install)
	need("Codex", codex.Version, codex.New(cache).Installed(), install)
	check.Seen = strings.Join(present, ", ")
	return check
}

func versionOf(ctx context.Context, program string) (version string, runs bool) {
	output, err := exec.CommandContext(ctx, program, "--version").Output()
	return strings.TrimLeft(strings.TrimSpace(strings.TrimPrefix(string(output), "git version")), "v"), err == nil
}

// Sandbox checks that Agents can be confined, unless they are not meant to be.
func Sandbox(ctx context.Context, driver *local.Driver, isolation local.Isolation) Check {
	check := Check{Name: "Sandbox"}
	switch err := driver.Prepare(ctx, nil); {
	case err != nil:
		check.Findings = []Finding{{Problem: explain(err)}}
	case isolation == local.IsolationNone:
		check.Seen = "switched off by --isolation none"
	case driver.Capabilities().IsolationWarning != "":
		check.Findings = []Finding{{Problem: driver.Capabilities().IsolationWarning}}
	default:
		check.Seen = "bubblewrap confines a program"
	}
	return check
}

func obstacles(ctx context.Context, machine compute.Machine) (seen string, found []Finding, err error) {
	all, err := machine.Obstacles(ctx)
	for _, obstacle := range all {
		found = append(found, Finding{Problem: explain(obstacle)})
	}
	if len(found) == 0 {
		seen = "Berth could remove every file of every Agent"
	}
	return seen, found, err
}
