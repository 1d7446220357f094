package toolchain

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/mod/semver"
)

const (
	// nodeName changes with the major version, so that an upgrade of Berth
	// never finds a private Node that has become too old.
	nodeName      = "node-26"
	nodeCondaSpec = "nodejs>=26.1,<27"
	nodeRelease   = "v26.10.0"

	probeTimeout = 10 * time.Second
)

// supported reports whether the pinned runtimes accept a version of Node.
func supported(version string) bool {
	if semver.Major(version) == "v24" {
		return semver.Compare(version, "v24.16.0") >= 0
	}
	return semver.Compare(version, "v26.1.0") >= 0
}

// Node is an installation of Node.js with npm.
type Node struct {
	// Path is the node program.
	Path string
}

// Bin is the directory that holds node and npm.
func (n Node) Bin() string { return filepath.Dir(n.Path) }

// Dirs lists what a sandbox must show for this Node to run. It leaves out the
// directory above them, which may be as broad as the user's home.
func (n Node) Dirs() []string {
	dirs := []string{n.Bin()}
	for _, name := range []string{"lib", "ssl"} {
		if dir, err := realPath(filepath.Join(n.Bin(), "..", name)); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (n Node) npm() string { return filepath.Join(n.Bin(), "npm") }

// Node returns the Node on the PATH if it is new enough. Otherwise it installs
// a private one: from conda-forge if micromamba is on the PATH, or else from
// Node's own release.
func (c *Cache) Node(ctx context.Context, progress func(string)) (Node, error) {
	if node, ok := c.FindNode(); ok {
		return node, nil
	}
	r := recipe{name: nodeName, title: "Node.js", build: c.fromNodeRelease}
	if micromamba, err := exec.LookPath("micromamba"); err == nil {
		r.build = fromCondaForge(micromamba, r.title, nodeCondaSpec)
	}
	dir, err := c.ensure(ctx, r, progress)
	if err != nil {
		return Node{}, err
	}
	return privateNode(dir), nil
}

// FindNode returns what [Cache.Node] would, if that takes no install.
func (c *Cache) FindNode() (Node, bool) {
	c.probeOnce.Do(func() { c.pathNode = probePath() })
	if c.pathNode != nil {
		return *c.pathNode, true
	}
	if dir, ok := c.finished(nodeName); ok {
		return privateNode(dir), true
	}
	return Node{}, false
}

func privateNode(dir string) Node {
	return Node{Path: filepath.Join(dir, prefixDir, "bin", "node")}
}

// probePath returns the Node on the PATH, or nil if it will not do. It asks the
// program where it lives, because version managers put a shim on the PATH.
func probePath() *Node {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, "node", "--print", "process.version + ' ' + process.execPath").Output()
	if err != nil {
		return nil
	}
	version, path, _ := strings.Cut(strings.TrimSpace(string(output)), " ")
	if !supported(version) {
		return nil
	}
	if path, err = realPath(path); err != nil {
		return nil
	}
	node := &Node{Path: path}
	if _, err := os.Stat(node.npm()); err != nil {
		return nil
	}
	return node
}
