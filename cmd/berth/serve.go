package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"berth/internal/app"
	"berth/internal/compute"
	"berth/internal/harness/codex"
	"berth/internal/harness/fronted"
	"berth/internal/harness/openclaw"
	"berth/internal/installation"
	"berth/internal/live"
	"berth/internal/outbound"
	"berth/internal/provider"
	"berth/web"
	"berth/web/console"
)

const (
	defaultListen = "127.0.0.1:8700"
	// stopTimeout bounds the wait for jobs and Agents to end.
	stopTimeout = 30 * time.Second
)

type serveCommand struct {
	dataFlags
	cacheFlags
	ssoFlags
	browserChatFlags
	Listen            string `default:"${listen}" placeholder:"ADDR" help:"Address to listen on. The default is ${default}."`
	PublicURL         string `placeholder:"URL" help:"Where people open Berth, if not at that address. A path in it prefixes everything."`
	Dedicated         bool   `default:"true" help:"Whether Agents may run Codex, in Dedicated mode. Switch it off with --dedicated=false."`
	SlackURL          string `default:"${slack}" placeholder:"URL" help:"Where Berth searches Slack, if not at ${default}."`
	RequireRepository bool   `help:"Refuse a new Agent that has no repository."`
	computeFlags
	podFlags
	limitFlags
	deletionFlags
	modelFlags
}

// Validate refuses a mistyped address before anything is written.
func (c serveCommand) Validate() error {
	publicURL, err := parsePublicURL(cmp.Or(c.PublicURL, "http://"+defaultListen))
	if err != nil {
		return err
	}
	if _, err := c.browserOrigins(c.Listen, publicURL); err != nil {
		return err
	}
	return cmp.Or(c.checkLimits(), c.checkAddresses(), c.checkCompute())
}

// checkpointInterval is too short for a busy team to fill the database's log.
const checkpointInterval = 500 * time.Millisecond

func (c serveCommand) Run(ctx context.Context, log *slog.Logger) error {
	if os.Getenv("GOGC") == "" {
		// The heap is so small that by default a busy server collects it many times a second.
		debug.SetGCPercent(400)
	}
	signOn, err := c.singleSignOn()
	if err != nil {
		return err
	}
	in, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	release, err := in.Claim()
	if err != nil {
		return err
	}
	defer func() { _ = release() }() // The lock goes with the process in any case.
	defer in.DB.CheckpointEvery(ctx, checkpointInterval)()

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	self := listener.Addr().(*net.TCPAddr).AddrPort()
	publicURL, err := parsePublicURL(cmp.Or(c.PublicURL, "http://"+reachable(self).String()))
	if err != nil {
		return err
	}
	berth, err := c.assemble(ctx, in, self, publicURL, log)
	if err != nil {
		return err
	}
	berth.SSO = signOn
	return serve(ctx, berth, listener, publicURL)
}

// assemble chooses the real parts, and has the Installation remember where it is served.
func (c serveCommand) assemble(ctx context.Context, in *installation.Installation, self netip.AddrPort, publicURL *url.URL, log *slog.Logger) (*app.App, error) {
	cache, err := c.cache()
	if err != nil {
		return nil, err
	}
	browserOrigin, err := c.browserOrigins(c.Listen, publicURL)
	if err != nil {
		return nil, err
	}
	operatorKeys, err := takeOperatorKeys()
	if err != nil {
		return nil, err
	}
	// Agents reach Berth directly, not through whatever proxy people use.
	ownURL := "http://" + reachable(self).String() + publicURL.Path
	guard := outbound.NewGuard(outbound.Options{Self: self, PublicURL: publicURL.String(), AllowedHosts: c.AllowHost})
	gateway, backend := openclaw.New(cache), codex.New(cache)
	parts := app.Parts{
		Installation:   in,
		Harness:        gateway,
		Codex:          backend,
		FrontedCodex:   fronted.New(gateway, backend),
		PluginPolicies: fronted.AllPolicies(),
		SlackURL:       c.SlackURL,
		ChatGPT:        c.chatGPT(),
		Changes:        new(live.Hub),
		Providers:      provider.NewClient(guard, provider.Addresses{OpenAI: c.OpenAIURL, Anthropic: c.AnthropicURL, Echo: ownURL}),
		Log:            log,

		Limits:             c.limits(),
		BrowserOrigin:      browserOrigin,
		EntryLinks:         console.EntryLinks(publicURL.String()),
		RequiresRepository: c.RequireRepository,
		OpenClawHome:       c.OpenClawHome,
		TrashRetention:     time.Duration(c.TrashRetention),
	}
	venue, err := c.chooseDriver(&parts, site{
		dataDir: in.Dir, ownURL: ownURL, prefix: publicURL.Path, isLoopback: self.Addr().IsLoopback(),
		offer: compute.Offer{NoDedicated: !c.Dedicated, OperatorKeys: operatorKeys}, log: log,
	}, cache)
	if err != nil {
		return nil, err
	}
	if err := settle(ctx, in, venue); err != nil {
		return nil, err
	}
	if err := in.RememberPublicURL(ctx, publicURL.String()); err != nil {
		return nil, err
	}
	return app.New(ctx, parts)
}

func serve(ctx context.Context, berth *app.App, listener net.Listener, publicURL *url.URL) error {
	server, err := web.New(berth, publicURL)
	if err != nil {
		return err
	}
	if err := greet(ctx, berth, publicURL); err != nil {
		return err
	}
	if err := berth.Start(ctx); err != nil {
		return err
	}
	serveErr := server.Serve(ctx, listener)

	berth.Log.InfoContext(ctx, "shutting down")
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	return errors.Join(serveErr, berth.Stop(stopping))
}

// greet says where to go. It prints rather than logs, because a sign-in link
// must not end up in a log collector.
func greet(ctx context.Context, berth *app.App, publicURL *url.URL) error {
	fmt.Printf("Berth is at %s%s/\n", publicURL, console.Path)
	claimed, err := berth.Accounts.Claimed(ctx)
	if err != nil || claimed {
		return err
	}
	token, err := berth.Accounts.IssueLink(ctx, "")
	if err == nil {
		fmt.Printf("\nOpen this link to create the first administrator. It works once, for 24 hours:\n\n  %s%s\n\n", publicURL, console.WelcomePath(token))
	}
	return err
}

// reachable turns a wildcard address into one that can be connected to.
func reachable(listening netip.AddrPort) netip.AddrPort {
	address := listening.Addr().Unmap()
	if address.IsUnspecified() {
		address = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return netip.AddrPortFrom(address, listening.Port())
}

func parsePublicURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "" ||
		(parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.EscapedPath() != parsed.Path || strings.ContainsAny(parsed.Path, ":*;") {
		return nil, errors.New("--public-url must look like https://berth.example.com or https://example.com/tools/agents")
	}
	return parsed, nil
}
