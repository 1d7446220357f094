package local_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/fault"
	"berth/internal/harness/harnesstest"
)

// The scripts print the arguments with which they succeed.
const (
	tryReading = `for path; do grep -qs precious "$path" && echo "$path"; done`
	tryWriting = `for path; do (echo changed >>"$path") 2>/dev/null && echo "$path"; done`
)

func TestTheSandboxHidesWhatIsNotTheAgents(t *testing.T) {
	for name, layout := range map[string]struct{ shown, data, home string }{
		"apart":                  {"home/.cache/berth", "data", "home"},
		"data inside the home":   {"home/.cache/berth", "home/data", "home"},
		"inside an allowed path": {".", "data", "home"},
	} {
		t.Run(name, func(t *testing.T) {
			top := tempDir(t)
			dataDir, home := filepath.Join(top, layout.data), filepath.Join(top, layout.home)
			t.Setenv("HOME", home)
			install := filepath.Join(home, ".cache/berth")
			installed := writeFile(t, filepath.Join(install, "runtime"), "precious")
			bystander := startBystander(t, "/", "KEY=precious")

			readable := func(isolation local.Isolation) (attempted, read []string) {
				f := newFixture(t, local.Options{DataDir: dataDir, Isolation: isolation, CrashLimit: 1})
				attempted = []string{
					installed,
					writeFile(t, filepath.Join(dataDir, "berth.db"), "precious"),
					writeFile(t, filepath.Join(dataDir, "master.key"), "precious"),
					writeFile(t, filepath.Join(home, "notes.txt"), "precious"),
					writeFile(t, filepath.Join(f.neighbour().place().Home, "notes.txt"), "precious"),
					"/proc/" + bystander + "/environ",
				}
				probe := shell(tryReading, attempted...)
				probe.Installs = []string{filepath.Join(top, layout.shown), install}
				return attempted, f.runOnce(probe)
			}

			_, read := readable(local.IsolationAuto)
			assert.Equal(t, []string{installed}, read)
			attempted, read := readable(local.IsolationNone)
			assert.Equal(t, attempted, read, "the probe must work where nothing stops it")
		})
	}
}

func TestTheSandboxKeepsBerthsFilesFromChange(t *testing.T) {
	changed := func(isolation local.Isolation) (names []string) {
		f := newFixture(t, local.Options{Isolation: isolation, CrashLimit: 1})
		install := tempDir(t)
		paths := []string{
			f.dir("home/a"), f.dir("tmp/b"), f.dir("state/c"), f.dir("workspace/d"),
			f.dir("settings/runtime.json"), f.dir("logs/forged"), filepath.Join(install, "runtime"), f.dir("owner.json"),
		}
		probe := shell(tryWriting, paths...)
		probe.Files, probe.Installs = map[string][]byte{"runtime.json": []byte("{}")}, []string{install}
		f.place()
		require.NoError(t, f.Start(t.Context(), f.id, probe))
		f.await(compute.CrashLoop)
		for _, path := range paths {
			if content, _ := os.ReadFile(path); strings.Contains(string(content), "changed") {
				names = append(names, filepath.Base(path))
			}
		}
		return names
	}

	assert.Equal(t, []string{"a", "b", "c", "d"}, changed(local.IsolationAuto))
	assert.Equal(t, []string{"a", "b", "c", "d", "runtime.json", "forged", "runtime", "owner.json"}, changed(local.IsolationNone))
}

func TestTheSandboxGrantsNoPrivilege(t *testing.T) {
	f := newFixture(t, local.Options{CrashLimit: 1})

	printed := f.runOnce(shell(`
		grep -E '^(CapPrm|CapEff|NoNewPrivs)' /proc/self/status
		for path in /etc/shadow /etc/ssl/private /run /var/log; do test -e $path && echo sees $path; done
		for path in / /usr /etc /proc/sys/kernel/core_pattern /proc/sysrq-trigger; do test -w $path && echo writes $path; done`))

	assert.Equal(t, []string{"CapPrm:\t0000000000000000", "CapEff:\t0000000000000000", "NoNewPrivs:\t1"}, printed)
}

func TestTheSandboxSharesOnlyTheNetwork(t *testing.T) {
	f := newFixture(t, local.Options{CrashLimit: 1})
	for kind, shared := range map[string]bool{"net": true, "pid": false, "ipc": false, "uts": false, "mnt": false} {
		ours, err := os.Readlink("/proc/self/ns/" + kind)
		require.NoError(t, err)
		theirs := f.runOnce(shell(`readlink "/proc/self/ns/$1"`, kind))
		require.Len(t, theirs, 1)
		assert.Equal(t, shared, ours == theirs[0], kind)
	}
}

func TestTheSandboxKeepsNamesAndCertificates(t *testing.T) {
	probe := shell(`getent hosts localhost; cksum /etc/resolv.conf /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/cert.pem 2>/dev/null`)

	outside := newFixture(t, local.Options{CrashLimit: 1, Isolation: local.IsolationNone}).runOnce(probe)
	inside := newFixture(t, local.Options{CrashLimit: 1}).runOnce(probe)

	assert.NotEmpty(t, inside)
	assert.Equal(t, outside, inside)
}

func TestAnInstallWorksThroughASymlink(t *testing.T) {
	f := newFixture(t, local.Options{CrashLimit: 1})
	target, link := tempDir(t), filepath.Join(tempDir(t), "current")
	require.NoError(t, os.Symlink(target, link))
	paths := []string{writeFile(t, filepath.Join(link, "runtime"), "precious"), filepath.Join(target, "runtime")}
	probe := shell(tryReading, paths...)
	probe.Installs = []string{link}

	assert.Equal(t, paths, f.runOnce(probe))
}

func TestTheEnvironmentIsOnlyWhatWasGiven(t *testing.T) {
	t.Setenv("BERTHS_OWN", "value")
	withAndWithoutSandbox(t, local.Options{CrashLimit: 1}, func(t *testing.T, f *fixture) {
		printed := f.runOnce(compute.Process{
			Command:   []string{"/usr/bin/env", "-u", "PWD"},
			Env:       map[string]string{"GIVEN": "--a b=c", "EMPTY": "", "HOME": "/elsewhere"},
			ReadyPath: "/",
		})

		assert.ElementsMatch(t, []string{"GIVEN=--a b=c", "EMPTY=", "HOME=" + f.dir("home"), "TMPDIR=" + f.dir("tmp")}, printed)
	})
}

func TestTheAgentsVariablesDoNotSteerBubblewrap(t *testing.T) {
	f := newFixture(t, local.Options{CrashLimit: 1})
	probe := shell("true")
	probe.Env["LD_PRELOAD"] = "/no/such/library.so"

	// The loader complains once for each program that it starts.
	printed := f.runOnce(probe)

	require.Len(t, printed, 1)
	assert.Contains(t, printed[0], "/no/such/library.so")
}

func TestASymlinkInPlaceOfADirectoryIsNotFollowed(t *testing.T) {
	f := newFixture(t, local.Options{CrashLimit: 1})
	outside := tempDir(t)
	writeFile(t, filepath.Join(outside, "kept"), "precious")
	f.place()
	for _, name := range []string{"home", "workspace", "settings", "logs"} {
		require.NoError(t, os.RemoveAll(f.dir(name)))
		require.NoError(t, os.Symlink(outside, f.dir(name)))
	}
	require.NoError(t, f.SeedWorkspace(t.Context(), f.id, map[string]string{"AGENTS.md": "seed"}))
	probe := shell(`cat kept ~/kept 2>/dev/null; touch new ~/new`)
	probe.Files = map[string][]byte{"runtime.json": nil}

	require.NoError(t, f.Start(t.Context(), f.id, probe))
	f.await(compute.CrashLoop)

	assert.Empty(t, f.log())
	assert.FileExists(t, f.dir("workspace/new"))
	entries, err := os.ReadDir(outside)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestPrepareProvesTheSandboxOnce(t *testing.T) {
	searches := 0
	f := newFixture(t, local.Options{Bubblewrap: func(_ context.Context, progress func(string)) (string, error) {
		searches++
		progress("Fetching bubblewrap")
		return bubblewrap, nil
	}})
	require.Zero(t, searches)

	var steps []string
	for range 2 {
		require.NoError(t, f.Prepare(t.Context(), func(step string) { steps = append(steps, step) }))
	}

	assert.Equal(t, []string{"Fetching bubblewrap"}, steps)
	assert.Empty(t, f.Capabilities().IsolationWarning)
}

func TestWhereNoSandboxWorks(t *testing.T) {
	for remedy, find := range map[string]func(context.Context, func(string)) (string, error){
		"Install the bubblewrap package": func(context.Context, func(string)) (string, error) { return "", errors.New("offline") },
		"user namespaces":                programAt("/bin/false"),
	} {
		t.Run("Agents run under a warning: "+remedy, func(t *testing.T) {
			f := newFixture(t, local.Options{Bubblewrap: find})

			require.NoError(t, f.Prepare(t.Context(), nil))

			assert.Contains(t, f.Capabilities().IsolationWarning, remedy)
			f.startReady(harnesstest.Behavior{})
		})
		t.Run("a server that requires one refuses: "+remedy, func(t *testing.T) {
			f := newFixture(t, local.Options{Bubblewrap: find, RequireSandbox: true})
			f.place()

			for _, err := range []error{f.Prepare(t.Context(), nil), f.Start(t.Context(), f.id, shell("true"))} {
				require.True(t, fault.Is(err, fault.DependencyUnavailable))
				assert.Contains(t, fault.From(err).Message, remedy)
				assert.Contains(t, fault.From(err).Message, "--isolation none")
			}
		})
	}
}

func TestAnInterruptedPrepareDoesNotGiveUpTheSandbox(t *testing.T) {
	interrupted, interrupt := context.WithCancel(t.Context())
	f := newFixture(t, local.Options{Bubblewrap: func(ctx context.Context, _ func(string)) (string, error) {
		interrupt()
		return bubblewrap, ctx.Err()
	}})

	require.ErrorIs(t, f.Prepare(interrupted, nil), context.Canceled)
	require.NoError(t, f.Prepare(t.Context(), nil))

	assert.Empty(t, f.Capabilities().IsolationWarning)
}

func TestIsolationNoneWarnsFromTheStart(t *testing.T) {
	f := newFixture(t, local.Options{Isolation: local.IsolationNone})

	assert.Contains(t, f.Capabilities().IsolationWarning, "--isolation none")
}

func TestAnUnknownIsolationIsRefused(t *testing.T) {
	_, err := local.New(local.Options{DataDir: t.TempDir(), Isolation: "off"})

	assert.ErrorContains(t, err, `"off"`)
}
