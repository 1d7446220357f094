package computetest

import (
	"io/fs"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/harness/harnesstest"
)

var processTests = map[string]func(*testing.T, *trial){
	"an Agent starts, answers and stops": func(t *testing.T, a *trial) {
		a.seed()
		a.start(harnesstest.Behavior{})
		assert.Contains(t, []compute.Phase{compute.Starting, compute.Ready}, a.Observe(a.id).Phase)
		a.await(compute.Ready)
		assert.Equal(t, "calm", a.reply(harnesstest.ShowFile("SOUL.md")))

		require.NoError(t, a.Stop(a.ctx, a.id))
		assert.Zero(t, a.Observe(a.id))
		_, err := a.Dial(a.ctx, a.id)
		require.ErrorIs(t, err, compute.ErrNotRunning)
		require.NoError(t, a.Stop(a.ctx, a.id), "a second stop")
	},

	"an Agent that was not placed does not start": func(t *testing.T, a *trial) {
		require.ErrorIs(t, a.Start(a.ctx, a.id, compute.Process{Command: []string{"/bin/true"}, ReadyPath: "/"}), fs.ErrNotExist)
	},

	"a start replaces what runs, and a refused one does not": func(t *testing.T, a *trial) {
		a.run()
		at := a.place()
		next := a.process(harnesstest.Behavior{}, at)
		next.Env["NOTE"], next.Files["note"] = "second\x00", []byte("from the settings")
		require.ErrorContains(t, a.Start(a.ctx, a.id, next), "NUL")
		assert.Equal(t, "NOTE=", a.reply(harnesstest.ShowEnv("NOTE")))

		next.Env["NOTE"] = "two\nlines, $(HOME) and ünïcode"
		require.NoError(t, a.Start(a.ctx, a.id, next))
		a.await(compute.Ready)
		assert.Equal(t, "NOTE="+next.Env["NOTE"], a.reply(harnesstest.ShowEnv("NOTE")))
		assert.Equal(t, "HOME="+at.Home, a.reply(harnesstest.ShowEnv("HOME")))
		assert.Equal(t, "from the settings", a.reply(harnesstest.ShowFile(path.Join(at.Settings, "note"))))
	},

	"a companion shares the storage and not the environment": func(t *testing.T, a *trial) {
		a.seed()
		at := a.place()
		principal := a.process(harnesstest.Behavior{}, at)
		at.Port, at.Settings = at.CompanionPort, path.Join(at.Settings, "behind")
		companion := a.process(harnesstest.Behavior{}, at)
		files := map[string][]byte{}
		for name, content := range companion.Files {
			files["behind/"+name] = content
		}
		companion.Files, companion.Env["NOTE"] = files, "the companion's"
		companion.Command = append([]string{"/bin/sh", "-c", `printf %s "$NOTE" >note; exec "$@"`, "sh"}, companion.Command...)
		principal.Companion = &companion

		require.NoError(t, a.Start(a.ctx, a.id, principal))
		a.await(compute.Ready)
		assert.Equal(t, "the companion's", a.reply(harnesstest.ShowFile("note")))
		assert.Equal(t, "NOTE=", a.reply(harnesstest.ShowEnv("NOTE")))
	},

	"a runtime that crashes is started again": func(_ *testing.T, a *trial) {
		a.run()
		_, _ = a.say(harnesstest.Crash) // It never answers.
		a.eventually(func(t *assert.CollectT) {
			assert.Equal(t, compute.Observation{Phase: compute.Ready, LastExit: "exited with status 70"}, a.Observe(a.id))
		})
		a.awaitLine("", harnesstest.CrashLine)
		a.eventually(func(t *assert.CollectT) {
			reply, _ := a.say("hello")
			assert.Equal(t, harnesstest.ReplyTo("hello"), reply)
		})
	},

	"a crash loop is seen, and leaves the files within reach": func(t *testing.T, a *trial) {
		a.seed()
		a.start(harnesstest.Behavior{ExitAtStart: "no such setting"})
		a.await(compute.CrashLoop)
		assert.Equal(t, "exited with status 78", a.Observe(a.id).LastExit)
		a.awaitLine("", "no such setting")
		assert.Equal(t, "calm", a.read("SOUL.md"))
	},

	"the log is masked, goes on from a cursor, and outlasts the process": func(t *testing.T, a *trial) {
		const masked = "model key: [redacted]"
		a.run()
		begun := a.awaitLine("", harnesstest.StartedLine)
		a.reply(harnesstest.PrintKey)
		later := a.awaitLine(begun.Cursor, masked)
		assert.Equal(t, []string{masked}, later.Lines)
		rest, err := a.Logs(a.ctx, a.id, later.Cursor)
		require.NoError(t, err)
		assert.Empty(t, rest.Lines)

		require.NoError(t, a.Stop(a.ctx, a.id))
		assert.Equal(t, []string{harnesstest.StartedLine, masked}, a.awaitLine("", masked).Lines[:2])
		a.start(harnesstest.Behavior{})
		assert.NotContains(t, a.awaitLine(later.Cursor, harnesstest.StartedLine).Lines, masked)
	},

	"only an Agent's ID is accepted": func(t *testing.T, a *trial) {
		for _, id := range []string{"", "..", "../agents", "agt_", a.id + "/..", strings.ToUpper(a.id)} {
			_, placeErr := a.Place(a.ctx, id)
			_, logsErr := a.Logs(a.ctx, id, "")
			_, inspectErr := a.Inspect(a.ctx, id)
			for _, err := range []error{
				placeErr, logsErr, inspectErr, a.SeedWorkspace(a.ctx, id, nil), a.WriteFile(a.ctx, id, "SOUL.md", nil),
				a.Start(a.ctx, id, compute.Process{Command: []string{"/bin/true"}, ReadyPath: "/"}),
				a.Stop(a.ctx, id), a.Trash(a.ctx, id), a.Restore(a.ctx, id), a.Purge(a.ctx, id),
			} {
				require.ErrorContains(t, err, "not an Agent ID", id)
			}
		}
	},
}
