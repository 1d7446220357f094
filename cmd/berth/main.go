// Berth is a self-hosted console in which a team creates, runs and removes AI agents.
package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"berth/internal/audit"
	"berth/internal/chatgpt"
	"berth/internal/deployment"
	"berth/internal/installation"
	"berth/internal/provider"
	"berth/internal/remote"
	"berth/internal/slack"
	"berth/internal/terminal"
	"berth/internal/toolchain"
	"berth/internal/worktree"
)

type cli struct {
	Serve  serveCommand  `cmd:"" help:"Serve the console and the API."`
	Doctor doctorCommand `cmd:"" help:"Check the tools, the sandbox, the database and what it should match."`
	Import remote.Import `cmd:"" help:"Make Agents from an OpenClaw that you run by hand."`
	Admin  struct {
		Key  adminKeyCommand  `cmd:"" help:"Print a new administrator API key."`
		Link adminLinkCommand `cmd:"" help:"Print a one-time sign-in link for an administrator."`

		RotateKey adminRotateKeyCommand `cmd:"" help:"Seal everything with a new master key. Stop the server first."`
	} `cmd:"" help:"Get into an Installation from the machine that it is on."`
	Runtime struct {
		Install runtimeInstallCommand `cmd:"" help:"Install the pinned runtimes into your cache."`
	} `cmd:"" help:"Manage the programs that Agents run on."`

	Pod podCommand `cmd:"" hidden:""`

	remote.Commands

	Backup  backupCommand  `cmd:"" help:"Write the database and any local Agents' files to one file. The server can keep running."`
	Restore restoreCommand `cmd:"" help:"Make an empty directory the one that a backup was taken of."`
	Version versionCommand `cmd:"" help:"Print the version."`

	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"Lowest level to log: debug, info (the default), warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"Format of the log on standard error: text or json."`
}

func main() {
	forgetEmptyVariables()
	var flags cli
	parser := kong.Must(&flags,
		kong.Name("berth"),
		kong.Description("A console in which a team creates, runs and removes AI agents. Start with \"berth serve\"."),
		kong.DefaultEnvars("BERTH"),
		kong.ShortUsageOnError(),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Vars{
			"listen": defaultListen, "node": toolchain.DefaultNodeMirror,
			"openai": provider.DefaultOpenAIURL, "anthropic": provider.DefaultAnthropicURL,
			"slack": slack.DefaultURL, "chatgpt": chatgpt.DefaultBackendURL, "chatgptAuth": chatgpt.DefaultAuthURL,
			"running": strconv.Itoa(deployment.DefaultRunningLimit), "worktrees": strconv.Itoa(worktree.MaxPerAgent), "sessions": strconv.Itoa(worktree.MaxSessions),
		},
	)
	remote.Complete(parser)
	command, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(remote.Misused(err))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a graceful end; a second one ends Berth at once.
	context.AfterFunc(ctx, stop)
	command.BindTo(ctx, (*context.Context)(nil))
	command.FatalIfErrorf(remote.Explain(command.Run(flags.logger(), terminal.New(os.Stdin, os.Stdout, os.Stderr))))
}

// forgetEmptyVariables makes "BERTH_DATA=" mean the default, as it does to whoever
// leaves a line of an environment file blank.
func forgetEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "BERTH_") {
			_ = os.Unsetenv(name) // Cannot fail for a name that is set.
		}
	}
}

func (c cli) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if c.LogFormat == "json" {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	return slog.New(audit.LogHandler(handler))
}

// dataFlags are shared by the commands that open an Installation.
type dataFlags struct {
	Data string `default:"data" type:"path" placeholder:"DIR" help:"Directory of the database, the master key and the Agents' files. The default is ./${default}."`
}

// open takes the master key from the environment only: a flag would show it to
// every user of the machine.
func (f dataFlags) open(ctx context.Context) (*installation.Installation, error) {
	masterKey := os.Getenv(installation.KeyVariable)
	if err := errors.Join(os.Unsetenv(installation.KeyVariable), os.Unsetenv(installation.NewKeyVariable)); err != nil { // Installers inherit the rest.
		return nil, err
	}
	return installation.Open(ctx, f.Data, masterKey)
}
