// Package apptest starts a whole Berth for a test: a fresh SQLite file, the real
// local driver and OpenClaw's real schema, with a small process in the runtime's
// place and a loopback stand-in for the model providers.
//
// A package that uses it needs:
//
//	func TestMain(m *testing.M) { apptest.Main(m) }
package apptest

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app"
	"berth/internal/attention"
	"berth/internal/audit"
	"berth/internal/chatgpt/chatgpttest"
	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/db"
	"berth/internal/gitproxy/gittest"
	"berth/internal/harness/fronted"
	"berth/internal/harness/harnesstest"
	"berth/internal/harness/openclaw/openclawtest"
	"berth/internal/installation"
	"berth/internal/live"
	"berth/internal/outbound"
	"berth/internal/provider"
	"berth/internal/provider/providertest"
	"berth/internal/toolchain"
)

// What the provider stand-in accepts at first, besides OpenAI's own models.
const (
	Key   = "sk-test-4f9c2a71d8"
	Model = "acme/owl-3:8b-free"
)

// Main runs a package's tests, or the runtime's stand-in when the test binary
// has been launched as that.
func Main(m *testing.M) {
	harnesstest.RunIfStandIn()
	m.Run()
}

// Options change how Berth is put together. The zero value is the usual way.
type Options struct {
	// DataDir lets a second Berth open what a first one left.
	DataDir string
	// Self is where a test's web server listens, and OwnURL how Agents reach it.
	Self   netip.AddrPort
	OwnURL string
	// WithoutSchema admits every Configuration, which spares a test binary the
	// second that compiling OpenClaw's schema takes.
	WithoutSchema bool
	// BrowserOrigin is nil for an Installation without browser chat.
	BrowserOrigin func(agentID string) string
	// EntryLinks is nil for a Berth that serves no console.
	EntryLinks func(attention.Entry) string
	// Adjust can wrap or replace parts, to inject faults.
	Adjust func(*app.Parts)
}

// Berth is a running App with an administrator and the default Namespace.
type Berth struct {
	*app.App
	DB        *db.DB
	Admin     access.Actor
	Namespace string
	Runtime   *harnesstest.Harness
	Provider  *providertest.Server
	ChatGPT   *chatgpttest.Server
	Logs      *Logs

	tb   testing.TB
	stop func()
}

// New starts a Berth that ends with the test. Under -short it skips the test.
func New(tb testing.TB, options Options) *Berth {
	tb.Helper()
	if testing.Short() {
		tb.Skip("starts a whole Berth")
	}
	ctx := context.WithoutCancel(tb.Context())
	if options.DataDir == "" {
		options.DataDir = newDataDir(tb)
	}
	in, err := installation.Open(ctx, options.DataDir, "")
	require.NoError(tb, err)

	models := []string{Model}
	for _, kind := range provider.Kinds() {
		for _, model := range kind.Models() {
			models = append(models, model.ID)
		}
	}
	b := &Berth{
		DB:       in.DB,
		Runtime:  newRuntime(tb, options),
		Provider: providertest.New(tb, providertest.Options{Key: Key, Models: models}),
		ChatGPT:  chatgpttest.New(tb),
		Logs:     &Logs{},
		tb:       tb,
	}
	parts := app.Parts{
		Installation:   in,
		Harness:        b.Runtime,
		Codex:          b.Runtime,
		FrontedCodex:   b.Runtime,
		PluginPolicies: fronted.AllPolicies(),
		SlackURL:       b.Provider.URL, // Until a test has a workspace, nothing there answers as Slack.
		Changes:        new(live.Hub),
		ChatGPT:        *b.ChatGPT.Client(),
		Providers: provider.NewClient(outbound.NewGuard(outbound.Options{Self: options.Self, RootCAs: gittest.Roots()}),
			provider.Addresses{OpenAI: b.Provider.URL, Anthropic: b.Provider.URL, Echo: options.OwnURL}),
		Log: slog.New(audit.LogHandler(slog.NewTextHandler(b.Logs, &slog.HandlerOptions{Level: slog.LevelDebug}))),
	}
	parts.BrowserOrigin, parts.EntryLinks, parts.LookTimeout = options.BrowserOrigin, options.EntryLinks, patience
	parts.Driver = newDriver(tb, parts, options.OwnURL)
	if options.Adjust != nil {
		options.Adjust(&parts)
	}
	b.App, err = app.New(ctx, parts)
	require.NoError(tb, err)
	require.NoError(tb, b.Start(ctx))
	b.stop = sync.OnceFunc(func() {
		require.NoError(tb, errors.Join(b.Stop(ctx), in.Close()))
		if tb.Failed() {
			tb.Log("Berth's log:\n" + b.Logs.String())
		}
	})
	tb.Cleanup(b.stop)

	b.Admin = b.Actor("Administrator", access.InstallationAdmin, access.Installation())
	namespaces, err := b.Namespaces.List(ctx, b.Admin, db.Range{})
	require.NoError(tb, err)
	b.Namespace = namespaces.Items[0].ID
	return b
}

// Shutdown stops Berth before the test ends, so that another can take its directory.
func (b *Berth) Shutdown() { b.stop() }

// UninstallRuntime lasts until the next deploy.
func (b *Berth) UninstallRuntime() {
	b.Runtime.AwaitInstall() // Berth's start installs it in the background, which would undo this.
	b.Runtime.SetInstalled(false)
}

func newRuntime(tb testing.TB, options Options) *harnesstest.Harness {
	tb.Helper()
	if options.WithoutSchema {
		return harnesstest.New(nil)
	}
	return harnesstest.New(openclawtest.Installed(tb).Admit)
}

func newDriver(tb testing.TB, parts app.Parts, ownURL string) compute.Driver {
	tb.Helper()
	cacheDir, err := toolchain.DefaultDir()
	require.NoError(tb, err)
	driver, err := local.New(local.Options{
		DataDir:        parts.Installation.Dir,
		BerthURL:       ownURL,
		RequireSandbox: true,
		Bubblewrap:     (&toolchain.Cache{Dir: cacheDir}).Bubblewrap,
		OnChange:       parts.Changes.Notify,
		Logger:         parts.Log,
		RestartDelay:   10 * time.Millisecond,
		StopGrace:      200 * time.Millisecond,
	})
	require.NoError(tb, err)
	return driver
}
