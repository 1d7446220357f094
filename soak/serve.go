package soak

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"berth/internal/app"
	"berth/internal/audit"
	"berth/internal/compute/local"
	"berth/internal/harness/harnesstest"
	"berth/internal/installation"
	"berth/internal/live"
	"berth/internal/loopbacktest"
	"berth/internal/outbound"
	"berth/internal/provider"
	"berth/internal/toolchain"
	"berth/web"
)

const (
	serverRole = "soaked-berth"
	// The run has a network to itself, so the port is free.
	serverAddress = "127.0.0.1:8700"
	serverURL     = "http://" + serverAddress
	diskSize      = 128 << 20
)

// diskDir is where the run's own disk is mounted.
func diskDir() string { return filepath.Join(os.TempDir(), "berth-soak") }

// Main is the whole of a TestMain. The test binary is also Berth, and each Agent's runtime.
func Main(m *testing.M) {
	harnesstest.RunIfStandIn()
	if len(os.Args) == 3 && os.Args[1] == serverRole {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin) // Ends only if the test has gone.
			os.Exit(1)
		}()
		fmt.Fprintln(os.Stderr, serve(context.Background(), os.Args[2]))
		os.Exit(1)
	}
	if flag.Parse(); testing.Short() {
		os.Exit(m.Run())
	}
	loopbacktest.MainWithDisk(m, diskDir(), diskSize)
}

// orders tell the server's process where things are.
type orders struct{ DataDir, ProviderURL string }

// serve is "berth serve" with a runtime that starts in milliseconds. It returns only on failure.
func serve(ctx context.Context, encodedOrders string) error {
	var given orders
	if err := json.Unmarshal([]byte(encodedOrders), &given); err != nil {
		return err
	}
	in, err := installation.Open(ctx, given.DataDir, "")
	if err != nil {
		return err
	}
	release, err := in.Claim()
	if err != nil {
		return err
	}
	defer func() { _ = release() }() // The lock goes with the process in any case.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", serverAddress)
	if err != nil {
		return err
	}
	berth, err := assemble(ctx, in, given.ProviderURL)
	if err != nil {
		return err
	}
	server, err := web.New(berth, &url.URL{Scheme: "http", Host: serverAddress})
	if err != nil {
		return err
	}
	if err := berth.Start(ctx); err != nil {
		return err
	}
	return server.Serve(ctx, listener)
}

func assemble(ctx context.Context, in *installation.Installation, providerURL string) (*app.App, error) {
	cacheDir, err := toolchain.DefaultDir()
	if err != nil {
		return nil, err
	}
	guard := outbound.NewGuard(outbound.Options{Self: netip.MustParseAddrPort(serverAddress)})
	parts := app.Parts{
		Installation: in,
		Harness:      harnesstest.New(nil),
		Changes:      new(live.Hub),
		Providers:    provider.NewClient(guard, provider.Addresses{OpenAI: providerURL}),
		Log:          slog.New(audit.LogHandler(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))),
	}
	parts.Driver, err = local.New(local.Options{
		DataDir:        in.Dir,
		BerthURL:       serverURL,
		RequireSandbox: true,
		Bubblewrap:     (&toolchain.Cache{Dir: cacheDir}).Bubblewrap,
		OnChange:       parts.Changes.Notify,
		Logger:         parts.Log,
	})
	if err != nil {
		return nil, err
	}
	return app.New(ctx, parts)
}
