package toolchain

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// machine is a PATH that holds only what a test puts there, and an empty cache.
type machine struct {
	bin   string
	cache *Cache
}

func newMachine(t *testing.T) machine {
	t.Helper()
	m := machine{bin: realTempDir(t), cache: &Cache{Dir: realTempDir(t)}}
	t.Setenv("PATH", m.bin)
	return m
}

func realTempDir(t *testing.T) string {
	t.Helper()
	dir, err := realPath(t.TempDir())
	require.NoError(t, err)
	return dir
}

// script writes a shell script, which may use the system's programs.
func script(t *testing.T, dir, name, body string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(dir, 0o755))
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\nPATH=$PATH:/usr/bin:/bin\n"+body+"\n"), 0o755))
	return path
}

// addNode puts a version manager's shim on the PATH. It returns the Node
// behind the shim, whose npm runs the given script.
func (m machine) addNode(t *testing.T, version, npm string) Node {
	t.Helper()
	bin := filepath.Join(realTempDir(t), "my versions", "bin")
	node := Node{Path: script(t, bin, "node", "")}
	script(t, bin, "npm", npm)
	script(t, m.bin, "node", "echo '"+version+" "+node.Path+"'")
	return node
}

// addMicromamba puts on the PATH a micromamba that installs one program, whose
// content is the arguments that micromamba was given.
func (m machine) addMicromamba(t *testing.T, program string) {
	t.Helper()
	script(t, m.bin, "micromamba", `arguments="$*"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin" && echo "$arguments" > "$2/bin/`+program+`"`)
}

func contentOf(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}
