// Package remote holds the commands that work on a running Berth through its
// API. Each is a struct of flags for kong, whose Run method takes a context and
// the [Session] that its group's flags provide.
package remote

import (
	"context"
	"os"

	kongcompletion "github.com/jotaen/kong-completion"

	"berth/internal/client"
	"berth/internal/namespace"
	"berth/internal/terminal"
)

// KeyVariable holds the API key. It has no flag, since a command line is public.
const KeyVariable = "BERTH_API_KEY"

// Commands are embedded in the program's own.
type Commands struct {
	Agent     agentCommands     `cmd:"" help:"Create, run, talk to and delete Agents."`
	Fleet     fleetCommands     `cmd:"" help:"Act on many Agents at once, and see their limits."`
	Worktree  worktreeCommands  `cmd:"" help:"Give an Agent separate checkouts to work in."`
	Approval  approvalCommands  `cmd:"" help:"Answer what Agents ask to do."`
	Attention attentionCommand  `cmd:"" help:"List what needs attention: failures, budgets and approvals."`
	Webhook   webhookCommands   `cmd:"" help:"Have Slack or another service told what needs attention."`
	Export    exportCommand     `cmd:"" help:"Print an Agent as a file to keep in git."`
	Apply     applyCommand      `cmd:"" help:"Create or update the Agents that files describe, all or none."`
	Secret    secretCommands    `cmd:"" help:"Store keys and tokens."`
	Repo      repoCommands      `cmd:"" help:"Register git repositories."`
	Preset    presetCommands    `cmd:"" help:"Keep templates for new Agents."`
	Namespace namespaceCommands `cmd:"" help:"Divide the Installation."`

	Completion kongcompletion.Completion `cmd:"" help:"Set up tab completion in bash, zsh or fish."`
}

// ServerFlags are those of every command that calls the API.
type ServerFlags struct {
	URL  string `default:"http://127.0.0.1:8700" placeholder:"URL" help:"Berth's public URL. The default is ${default}. The key comes from BERTH_API_KEY."`
	JSON bool   `help:"Print the result as JSON."`
}

// Flags are those of a command that works in one Namespace.
type Flags struct {
	ServerFlags
	Namespace string `short:"n" placeholder:"NAME" predictor:"namespace" help:"Name or ID of the Namespace. The default is your only one, or else the one named default."`
}

// Session is what a command works with.
type Session struct {
	*terminal.Terminal
	API *client.Client
	// Namespace is set if the command has [Flags].
	Namespace namespace.Namespace

	wantsJSON bool
}

// Open makes no request yet.
func (f ServerFlags) Open(t *terminal.Terminal) (*Session, error) {
	api, err := client.New(f.URL, os.Getenv(KeyVariable))
	return &Session{Terminal: t, API: api, wantsJSON: f.JSON}, err
}

// Open finds the Namespace.
func (f Flags) Open(ctx context.Context, t *terminal.Terminal) (*Session, error) {
	s, err := f.ServerFlags.Open(t)
	if err != nil {
		return nil, err
	}
	s.Namespace, err = s.API.Namespace(ctx, f.Namespace)
	return s, err
}

// ProvideSession is how kong comes by the Session for a Run method.
func (f ServerFlags) ProvideSession(t *terminal.Terminal) (*Session, error) { return f.Open(t) }

// ProvideSession is how kong comes by the Session for a Run method.
func (f Flags) ProvideSession(ctx context.Context, t *terminal.Terminal) (*Session, error) {
	return f.Open(ctx, t)
}

// Path puts a path such as "/agents" beneath the Namespace.
func (s *Session) Path(beneath string) string { return "/namespaces/" + s.Namespace.ID + beneath }

// Show writes a command's result: as JSON if that was asked for, or else with forPeople.
func (s *Session) Show(result any, forPeople func()) error {
	if s.wantsJSON {
		return s.JSON(result)
	}
	forPeople()
	return s.Err()
}

// Done is [Session.Show] with one line for people.
func (s *Session) Done(result any, format string, args ...any) error {
	return s.Show(result, func() { s.Linef(format, args...) })
}
