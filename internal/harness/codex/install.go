package codex

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"berth/internal/compute"
	"berth/internal/fault"
	"berth/internal/toolchain"
)

// Version is the release of Codex that Berth installs and is tested with.
const Version = "0.177.3"

// programPattern finds the native program, of which npm fetches only this
// machine's. It needs no Node, unlike the package's own launcher.
const programPattern = "node_modules/@openai/codex-*/vendor/*/bin/codex"

// programLink leads to that program from the top of the install, so that a Berth
// on another kind of machine can name it.
const programLink = "codex"

var npmPackage = toolchain.Package{Name: "@openai/codex", Version: Version, Title: "Codex", Finish: tryProgram}

// installation is Codex on disk.
type installation struct{ dir, program string }

// Release implements [harness.Runtime].
func (*Harness) Release() string { return "Codex " + Version }

// Installed reports whether Install has finished, in this process or another.
func (h *Harness) Installed() bool {
	if !h.seenInstalled.Load() {
		_, err := h.installation()
		h.seenInstalled.Store(err == nil)
	}
	return h.seenInstalled.Load()
}

// Install fetches Codex unless it is in the cache.
func (h *Harness) Install(ctx context.Context, progress func(string)) error {
	if h.Installed() {
		return nil // Without the search for Node, which only npm needs.
	}
	_, err := h.cache.Package(ctx, npmPackage, progress)
	return err
}

func (h *Harness) installation() (installation, error) {
	if dir, ok := h.cache.FindPackage(npmPackage); ok {
		if program, ok := findProgram(dir); ok {
			return installation{dir, program}, nil
		}
	}
	return installation{}, fault.New(fault.DependencyUnavailable, `Codex is not installed yet. Deploy an Agent, or run "berth runtime install"`)
}

// installationFor returns Codex as an Agent placed there sees it.
func (h *Harness) installationFor(at compute.Placement) (installation, error) {
	if at.Runtimes == "" {
		return h.installation()
	}
	dir := npmPackage.In(at.Runtimes)
	return installation{dir, filepath.Join(dir, programLink)}, nil
}

func findProgram(dir string) (string, bool) {
	matches, _ := fs.Glob(os.DirFS(dir), programPattern) // Only a bad pattern fails.
	if len(matches) == 0 {
		return "", false
	}
	return filepath.Join(dir, matches[0]), true
}

// tryProgram matters because the program is an optional dependency, so npm
// succeeds even when it could not be fetched.
func tryProgram(ctx context.Context, _ toolchain.Node, dir string) error {
	program, ok := findProgram(dir)
	if !ok {
		return fault.New(fault.DependencyUnavailable, "npm did not fetch Codex %s for this machine. Check the network, and that npm's settings do not omit optional dependencies", Version)
	}
	// An empty home keeps the user's own Codex out of it.
	home, err := os.MkdirTemp(dir, "home")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)

	cmd := exec.CommandContext(ctx, program, "--version")
	cmd.Env = []string{"HOME=" + home}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fault.New(fault.DependencyUnavailable, "Codex %s was downloaded but does not run on this machine. Berth's log has its output", Version).
			Because(fmt.Errorf("codex --version: %w: %s", err, bytes.TrimSpace(output)))
	}
	return os.Symlink(strings.TrimPrefix(program, dir+"/"), filepath.Join(dir, programLink))
}
