package toolchain

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Package is one exact version of an npm package.
type Package struct {
	Name, Version string
	// Title names the package to people.
	Title string
	// Finish, if set, completes the install in dir. It is part of the install:
	// the package counts as installed only after Finish has succeeded.
	Finish func(ctx context.Context, node Node, dir string) error
}

// Root is where the package's own files are, in an install at dir.
func (p Package) Root(dir string) string { return filepath.Join(dir, "node_modules", p.Name) }

// In is where p is installed in the cache at dir, which may be another machine's.
func (p Package) In(dir string) string { return filepath.Join(dir, p.installName()) }

func (p Package) installName() string {
	return strings.ReplaceAll(p.Name, "/", "+") + "-" + p.Version
}

// Package installs p and the Node that runs it, unless they are there, and
// returns the directory of the install. npm reads the user's own settings,
// such as the registry.
func (c *Cache) Package(ctx context.Context, p Package, progress func(string)) (string, error) {
	node, err := c.Node(ctx, progress)
	if err != nil {
		return "", err
	}
	title := p.Title + " " + p.Version
	build := func(ctx context.Context, dir string) error {
		// Install scripts would run unsandboxed, with all of the user's rights.
		npm := exec.CommandContext(ctx, node.npm(), "install", "--prefix", dir, "--save-exact",
			"--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", p.Name+"@"+p.Version)
		npm.Dir = dir
		npm.Env = append(npm.Environ(), "PATH="+node.Bin()+string(os.PathListSeparator)+os.Getenv("PATH"))
		if err := run(npm); err != nil {
			return unavailable(err, "%s could not be fetched with npm. Check the network, npm's registry setting and the free space in %s", title, c.Dir)
		}
		if p.Finish == nil {
			return nil
		}
		return p.Finish(ctx, node, dir)
	}
	return c.ensure(ctx, recipe{p.installName(), title, build}, progress)
}

// FindPackage returns the directory of p's install, if that has finished.
func (c *Cache) FindPackage(p Package) (string, bool) { return c.finished(p.installName()) }
