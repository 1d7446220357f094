//go:build full

package clustertest

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"berth/internal/toolchain"
)

const (
	nodePrefix  = "/usr/local"
	runtimesDir = "/opt/berth"
)

var (
	systemPackages = []string{
		"bash", "coreutils", "dash", "diffutils", "findutils", "git", "grep", "gzip", "sed", "tar", "util-linux",
		"libc6", "libgcc-s1", "libstdc++6", // The runtimes' native modules load these.
	}
	documentation = regexp.MustCompile(`^/usr/share/(doc|info|locale|man)/`)
	// linkedLibrary finds the paths in what ldd prints.
	linkedLibrary = regexp.MustCompile(`(/\S+) \(0x`)
)

// runtimeFiles lays out this machine's programs and runtimes as the Containerfile does its own.
func runtimeFiles(ctx context.Context, cache string) (layer, error) {
	node, ok := (&toolchain.Cache{Dir: cache}).FindNode()
	if !ok {
		return nil, errors.New(`Node is not installed; run "berth runtime install"`)
	}
	root := layer{}
	root.put("/tmp", entry{})
	root.put("/etc/passwd", entry{content: "root:x:0:0::/root:/bin/bash\nnode:x:1000:1000::/home/node:/bin/bash\n"})
	root.put("/etc/group", entry{content: "root:x:0:\nnode:x:1000:\n"})
	return root, errors.Join(root.addSystem(ctx), root.addNode(ctx, node), root.addRuntimes(cache))
}

func (l layer) addSystem(ctx context.Context) error {
	listed, err := output(exec.CommandContext(ctx, "dpkg-query", append([]string{"--listfiles"}, systemPackages...)...))
	if err != nil {
		return err
	}
	for path := range strings.SplitSeq(listed, "\n") {
		if !filepath.IsAbs(path) || documentation.MatchString(path) {
			continue
		}
		// A slim system leaves out some of what its packages list.
		if err := l.mirror(filepath.Clean(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	var programs []string
	for _, e := range l {
		if isDynamicProgram(e.source) {
			programs = append(programs, e.source)
		}
	}
	needed, err := libraries(ctx, programs...)
	if err != nil {
		return err
	}
	for _, path := range append(needed, "/etc/ssl/certs/ca-certificates.crt") {
		if err := l.mirror(path); err != nil {
			return err
		}
	}
	return nil
}

// addNode moves Node to its place, with npm and the libraries that it keeps beside itself.
func (l layer) addNode(ctx context.Context, node toolchain.Node) error {
	l.put(nodePrefix+"/bin/node", entry{source: node.Path})
	needed, err := libraries(ctx, node.Path)
	if err != nil {
		return err
	}
	for _, path := range needed {
		if strings.HasPrefix(path, node.Bin()+"/../") {
			l.put(nodePrefix+"/lib/"+filepath.Base(path), entry{source: path})
		} else if err := l.mirror(path); err != nil {
			return err
		}
	}
	npm, err := filepath.EvalSymlinks(filepath.Join(node.Bin(), "npm"))
	if err != nil {
		return err
	}
	l.put(nodePrefix+"/bin/npm", entry{link: "../lib/node_modules/npm/bin/" + filepath.Base(npm)})
	return l.copyTree(nodePrefix+"/lib/node_modules/npm", filepath.Dir(filepath.Dir(npm)))
}

// addRuntimes copies the cache's installs from npm, each with the link that leads to it.
func (l layer) addRuntimes(cache string) error {
	installs, _ := fs.Glob(os.DirFS(cache), "*/package-lock.json") // The pattern is well formed.
	if len(installs) == 0 {
		return fmt.Errorf(`%s has no runtime; run "berth runtime install"`, cache)
	}
	for _, each := range installs {
		name := filepath.Dir(each)
		target, err := os.Readlink(filepath.Join(cache, name))
		if err != nil {
			return err
		}
		l.put(filepath.Join(runtimesDir, name), entry{link: target})
		if err := l.copyTree(filepath.Join(runtimesDir, target), filepath.Join(cache, target)); err != nil {
			return err
		}
	}
	return nil
}

func isDynamicProgram(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.Section(".interp") != nil
}

func libraries(ctx context.Context, programs ...string) (paths []string, err error) {
	printed, err := output(exec.CommandContext(ctx, "ldd", programs...))
	for _, match := range linkedLibrary.FindAllStringSubmatch(printed, -1) {
		paths = append(paths, match[1])
	}
	return paths, err
}
