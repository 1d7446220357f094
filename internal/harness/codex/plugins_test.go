package codex_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/harness"
	"berth/internal/harness/codex"
	"berth/internal/mcpserver/mcptest"
	"berth/internal/plugin"
	"berth/internal/provider/providertest"
)

const (
	notesID    = "mcp_0b8f3c52-7d1e-4a69-b2c4-5e9a6d8f1c03"
	notesToken = "notes-token-4417"
	// addNote and readNotes have what TOML or a setting's key could trip over.
	addNote, readNotes = `notes.add "it's"=\`, "notes/read.all"
	callAdd, callRead  = "notes_add__it_s___", "notes_read_all"
)

var on, off = plugin.Policy{Enabled: new(true)}, plugin.Policy{Enabled: new(false)}

// equipped is an Agent with plugins, and a person who answers as told.
type equipped struct {
	*agent
	t     *testing.T
	spec  harness.Spec
	model *providertest.Server
	notes *mcptest.Server
}

func withNotes(t *testing.T) *equipped {
	t.Helper()
	e := &equipped{t: t, agent: newAgent(t), model: providertest.New(t, providertest.Options{})}
	e.notes = mcptest.New(t, mcptest.Options{Token: notesToken, Tools: []plugin.Tool{{ID: addNote}, {ID: readNotes, ReadOnly: true}}})
	e.spec = specFor(e.model.URL + "/v1")
	e.spec.Servers = map[string]plugin.Endpoint{notesID: {Name: "@acme/notes.v2", URL: e.notes.URL, Token: notesToken}}
	return e
}

func (e *equipped) use(id string, defaults plugin.Policy, tools map[string]plugin.Policy) {
	e.t.Helper()
	e.spec.Plugins = plugin.Selections{id: {Enabled: true, ToolDefaults: defaults, Tools: tools}}
	e.deploy(e.t, e.spec)
}

func notesCall(tool string) providertest.Reply {
	return providertest.NamespacedToolCall("mcp__acme_notes_v2", tool, `{"text":"a <b>"}`)
}

// play runs a turn in which the model makes calls, and returns what was asked.
func (e *equipped) play(approve bool, calls ...providertest.Reply) (asked []harness.Request, seen transcript) {
	e.t.Helper()
	e.model.Script(calls...)
	requests := make(chan harness.Request, len(calls))
	err := codex.New(nil).Converse(e.t.Context(), e.endpoint(), harness.Turn{
		Session: "plugins", Message: "Go on", Plugins: e.spec.Plugins, Servers: e.spec.Servers,
		Approve: func(_ context.Context, call harness.Request) bool {
			requests <- call
			return approve
		},
	}, seen.record)
	require.NoError(e.t, err)
	close(requests)
	for request := range requests {
		asked = append(asked, request)
	}
	return asked, seen
}

func (e *equipped) arrived() (tools []string) {
	for _, call := range e.notes.Calls() {
		tools = append(tools, call.Tool)
	}
	return tools
}

func TestOffersOnlyTheEnabledToolsAndCallsThemUnasked(t *testing.T) {
	for name, selection := range map[string]plugin.Selection{
		"one turned off": {Tools: map[string]plugin.Policy{readNotes: off}},
		"one turned on":  {ToolDefaults: off, Tools: map[string]plugin.Policy{addNote: on}},
	} {
		t.Run(name, func(t *testing.T) {
			e := withNotes(t)
			e.use(notesID, selection.ToolDefaults, selection.Tools)

			asked, seen := e.play(false, notesCall(callAdd), notesCall(callRead))

			assert.Contains(t, e.model.Requests()[0].Body, callAdd)
			assert.NotContains(t, e.model.Requests()[0].Body, callRead)
			assert.Empty(t, asked)
			require.Equal(t, []string{addNote}, e.arrived())
			assert.JSONEq(t, `{"text":"a <b>"}`, e.notes.Calls()[0].Arguments)
			assert.Equal(t, "@acme/notes.v2: "+addNote, seen.tools[0].Name)
		})
	}
}

func TestOffersNothingOfAServerWhoseToolsAreAllOff(t *testing.T) {
	e := withNotes(t)
	e.use(notesID, off, nil)

	e.play(true, notesCall(callAdd), notesCall(callRead))

	assert.Empty(t, e.arrived())
}

func TestACallArrivesOnlyIfApproved(t *testing.T) {
	e := withNotes(t)
	// The conversation begins in a version that never asks.
	e.deploy(t, specFor(e.model.URL+"/v1"))
	e.play(true)
	e.use(notesID, plugin.Policy{Approval: plugin.AllActions}, nil)

	asked, seen := e.play(false, notesCall(callRead))
	assert.Equal(t, []harness.Request{{PluginID: notesID, Tool: readNotes, Summary: `{"text":"a <b>"}`}}, asked)
	assert.Equal(t, harness.ToolFailed, seen.tools[len(seen.tools)-1].State)
	assert.Empty(t, e.arrived())

	asked, _ = e.play(true, notesCall(callAdd), notesCall(callAdd))
	assert.Len(t, asked, 2, "an approval is for one call")
	assert.Equal(t, []string{addNote, addNote}, e.arrived())
}

func TestTheApproverIsToldOfInputThatTheyDoNotSee(t *testing.T) {
	e := withNotes(t)
	e.use(notesID, plugin.Policy{Approval: plugin.AllActions}, nil)

	asked, _ := e.play(false, providertest.NamespacedToolCall("mcp__acme_notes_v2", callAdd, `{"text":"`+strings.Repeat("x", 3000)+`"}`))

	require.Len(t, asked, 1)
	assert.Equal(t, `(The first 2000 of 3011 bytes) {"text":"`+strings.Repeat("x", 1991), asked[0].Summary)
}

func TestAsksOnlyForTheToolsThatThePolicyCovers(t *testing.T) {
	for name, c := range map[string]struct {
		defaults      plugin.Approval
		tools         map[string]plugin.Policy
		asked, passed string
	}{
		"changes":          {plugin.WriteActions, nil, addNote, readNotes},
		"Codex's choice":   {plugin.ProviderDefault, nil, addNote, readNotes},
		"one tool":         {"", map[string]plugin.Policy{readNotes: {Approval: plugin.AllActions}}, readNotes, addNote},
		"all but one tool": {plugin.AllActions, map[string]plugin.Policy{addNote: {Approval: plugin.NoApproval}}, readNotes, addNote},
	} {
		t.Run(name, func(t *testing.T) {
			e := withNotes(t)
			e.use(notesID, plugin.Policy{Approval: c.defaults}, c.tools)

			asked, _ := e.play(false, notesCall(callAdd), notesCall(callRead))

			require.Len(t, asked, 1)
			assert.Equal(t, c.asked, asked[0].Tool)
			assert.Equal(t, []string{c.passed}, e.arrived())
		})
	}
}

func TestCommandsStillNeverAskAndGetNoServersToken(t *testing.T) {
	e := withNotes(t)
	e.use(notesID, plugin.Policy{Approval: plugin.AllActions}, nil)

	// Codex objects to the first, and would put it to a person.
	asked, _ := e.play(false, providertest.Shell("rm -rf scrap"), providertest.Shell("env"))

	assert.Empty(t, asked)
	assert.Contains(t, e.model.LastRequest().ToolOutput(), "PATH=")
	assert.NotContains(t, e.model.LastRequest().ToolOutput(), notesToken)
}

func TestStoppingATurnWithdrawsItsQuestion(t *testing.T) {
	e := withNotes(t)
	e.use(notesID, plugin.Policy{Approval: plugin.AllActions}, nil)
	e.model.Script(notesCall(callAdd))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()

	err := codex.New(nil).Converse(ctx, e.endpoint(), harness.Turn{
		Session: "plugins", Message: "Go on", Plugins: e.spec.Plugins, Servers: e.spec.Servers,
		Approve: func(ctx context.Context, _ harness.Request) bool {
			stop()
			<-ctx.Done()
			return false
		},
	}, func(harness.Event) {})

	require.ErrorIs(t, err, context.Canceled)
	asked, seen := e.play(true)
	assert.Empty(t, asked)
	assert.Equal(t, providertest.Greeting, seen.reply())
	assert.Empty(t, e.arrived())
}

func TestServersWithLikeNamesKeepTheirOwnTokensOffTheCommandLine(t *testing.T) {
	spec := specFor("https://models.example/v1")
	spec.Servers = map[string]plugin.Endpoint{}
	for _, name := range []string{"notes.v2", "Notes V2", "notes_v2_2", "翻訳", "codex apps"} {
		spec.Servers["mcp_"+name] = plugin.Endpoint{Name: name, URL: "https://notes.example/mcp", Token: "token of " + name}
	}

	process := launch(t, spec)

	command := strings.Join(process.Command, " ")
	for _, server := range spec.Servers {
		assert.Contains(t, slices.Collect(maps.Values(process.Env)), server.Token)
		assert.NotContains(t, command, server.Token)
	}
	assert.Equal(t, len(spec.Servers), strings.Count(command, "https://notes.example/mcp"))
}

func TestAServersSettingsParseBackWhateverTheirCharacters(t *testing.T) {
	const tool, url = `D:\data\"x".v2`, `https://notes.example/mcp?dir=D:\data\"x"`
	spec := specFor("https://models.example/v1")
	spec.Servers = map[string]plugin.Endpoint{"mcp_1": {Name: "@acme/notes.v2", URL: url}}
	spec.Plugins = plugin.Selections{"mcp_1": {Enabled: true, Tools: map[string]plugin.Policy{tool: {Enabled: new(false)}}}}
	command := launch(t, spec).Command
	setting := command[slices.IndexFunc(command, func(arg string) bool { return strings.HasPrefix(arg, "mcp_servers=") })]

	var parsed struct {
		Servers map[string]struct {
			URL      string
			Disabled []string `toml:"disabled_tools"`
			Tools    map[string]any
		} `toml:"mcp_servers"`
	}
	require.NoError(t, toml.Unmarshal([]byte(setting), &parsed))

	server := parsed.Servers["acme_notes_v2"]
	assert.Equal(t, url, server.URL)
	assert.Equal(t, []string{tool}, server.Disabled)
	assert.Contains(t, server.Tools, tool)
}
