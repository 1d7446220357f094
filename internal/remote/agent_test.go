package remote_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/creation"
	"berth/internal/harness/harnesstest"
	"berth/internal/remote"
)

func TestAnAgentLivesFromANameToTheTrashAndBack(t *testing.T) {
	s := serve(t)

	out, log := s.start(nil, "agent", "create", "Café").exits(0)
	assert.Regexp(t, `^Created “Café” \(agt_.*\). It is running\n$`, out)
	assert.Contains(t, log, "Try the model")
	created := s.json("agent", "get", "CAFE\u0301")
	id := created.Get("id").String()
	assert.Equal(t, "offline-echo/echo", created.Get("model").String())
	assert.Regexp(t, `(?m)^Café +Running +offline-echo/echo +OpenClaw .* `+id+`$`, s.run("agent", "list"))

	assert.Contains(t, s.fails(remote.ExitNotFound, "agent", "rollback", id), "no earlier version")
	assert.Equal(t, "“Café” is running version 2\n", s.run("agent", "deploy", id))
	assert.Equal(t, `[3,1,"succeeded"]`, s.json("agent", "rollback", "café").Get("[revision,restores,status]").Raw)
	assert.Regexp(t, `(?m)^3 +succeeded, active +1 `, s.run("agent", "versions", "café"))
	assert.Equal(t, "stopped", s.json("agent", "stop", "café").Get("runtime.status").String())

	assert.Contains(t, s.run("agent", "delete", "café", "--dry-run", "--yes"), "3 versions")
	assert.Contains(t, s.fails(remote.ExitUnconfirmed, "agent", "delete", "café"), "Add --yes")
	p, keyboard := s.atTerminal("agent", "delete", "café")
	p.answer(keyboard, "[y/N]", "")
	p.exits(remote.ExitUnconfirmed)
	require.Equal(t, 1, s.Count("agents WHERE status = 'active'"))
	p, keyboard = s.atTerminal("agent", "delete", "café")
	p.answer(keyboard, "[y/N]", "y")
	out, log = p.exits(0)
	assert.Contains(t, log, "Its workspace")
	assert.Contains(t, out, "It can be restored until")
	assert.Empty(t, s.run("agent", "list"))

	assert.Contains(t, s.run("agent", "trash"), id)
	assert.Equal(t, "Bistro", s.json("agent", "restore", "café", "Bistro").Get("name").String())
	s.run("agent", "delete", "bistro", "-y")
	s.fails(remote.ExitUnconfirmed, "agent", "purge", "bistro")
	s.run("agent", "purge", "bistro", "-y")
	assert.Empty(t, s.Trashed(id))
}

func TestAKeyGoesBehindTheGatewayUnlessToldOtherwise(t *testing.T) {
	s := serve(t)
	hosted := []string{"--provider", "openai", "--model", apptest.OpenAIModel()}
	s.Secret("Wren key", "another-value")

	s.piped(" "+apptest.Key+"\r\n", append([]string{"agent", "create", "Wren", "--key-stdin"}, hosted...)...)
	assert.Equal(t, "credential_source", s.json("agent", "get", "Wren").Get("harnessAuth.method").String())
	assert.NotEqual(t, apptest.Key, s.Runtime.Launches()[0].ModelKey)

	s.run("agent", "create", "Owl", "--secret", "wren key 2", "--no-gateway", "--base-url", s.Provider.URL+"/v1/chat/completions", "--model", apptest.Model)
	assert.Equal(t, "custom/"+apptest.Model, s.json("agent", "get", "Owl").Get("model").String())
	assert.Equal(t, apptest.Key, s.Runtime.Launches()[1].ModelKey)

	saved := s.json(append([]string{"agent", "create", "Lark", "--credential-source", "Wren key", "--harness", "codex", "--no-deploy"}, hosted...)...)
	assert.Equal(t, `["codex","not_deployed"]`, saved.Get("[harness,runtime.status]").Raw)
}

func TestACreateThatFailsLeavesNothing(t *testing.T) {
	s := serve(t)
	s.Agent("Taken")
	admin := s
	s = s.as(s.Actor("Who may not delete Secrets", access.Builder, access.Namespace(s.Namespace)))
	rows := func() []int {
		return []int{s.Count("agents"), s.Count("secrets"), s.Count("credential_sources"), s.Count("configurations"), s.Count("drafts")}
	}
	before := rows()
	create := []string{"agent", "create", "--provider", "openai", "--model", apptest.OpenAIModel(), "--key-stdin"}

	assert.Contains(t, s.fails(remote.ExitConflict, append(create, "taken")...), "already named")
	for want, flags := range map[string][]string{
		"Pipe it in with --key-stdin": {"--provider", "openai", "--model", "gpt"},
		"(--model)":                   {"--provider", "anthropic"},
		"(--base-url)":                {"--provider", "compatible", "--model", "owl"},
		"add --provider":              {"--model", "gpt"},
		"no repository “api”":         {"--repo", "api"},
		"can't be used together":      {"--key-stdin", "--secret", "x"},
	} {
		assert.Contains(t, s.fails(remote.ExitInvalid, append([]string{"agent", "create", "Wren"}, flags...)...), want)
	}

	s.Runtime.Behave(harnesstest.Behavior{ExitAtStart: "out of cheese"})
	_, log := s.start(strings.NewReader(apptest.Key), append(create, "Wren")...).exits(remote.ExitWorkFailed)
	assert.Contains(t, log, "out of cheese")
	assert.Contains(t, log, "so it was not created")

	mend := s.FailWrites("INSERT ON agents")
	_, log = s.start(strings.NewReader(apptest.Key), append(create, "Wren", "--no-deploy")...).exits(remote.ExitFailure)
	assert.Contains(t, log, "Request ID: req_")
	mend()
	assert.Equal(t, before, rows())

	s.piped(apptest.Key, append(create, "Wren", "--no-deploy")...)
	assert.Equal(t, []int{2, 2, 1, 2, 0}, rows(), "a create that works keeps all but its draft")

	assert.Contains(t, admin.fails(remote.ExitWorkFailed, "agent", "deploy", "Taken"), "Version 1 of “Taken” did not deploy")
}

func TestWhatACreateCouldNotTakeBackGoesWithItsDraft(t *testing.T) {
	s := serve(t)
	made := func() []int {
		return []int{s.Count("secrets"), s.Count("credential_sources"), s.Count("configurations"), s.Count("drafts")}
	}
	s.FailWrites("INSERT ON agents")
	mend := s.FailWrites("DELETE ON drafts")

	_, log := s.start(strings.NewReader(apptest.Key),
		"agent", "create", "Wren", "--provider", "openai", "--model", apptest.OpenAIModel(), "--key-stdin", "--no-deploy").exits(remote.ExitFailure)

	assert.Contains(t, log, "The draft of “Wren” is left")
	require.Equal(t, []int{1, 1, 1, 1}, made())
	mend()
	s.Exec(`UPDATE drafts SET updated_at = ?`, time.Now().Add(-creation.Lifetime-time.Hour))
	require.NoError(t, s.Tidy(t.Context()))
	assert.Equal(t, []int{0, 0, 0, 0}, made())
}

func TestAPresetFillsInAnAgent(t *testing.T) {
	s := serve(t)
	template := s.file("p.json5", "\uFEFF{ // Ours\r\n variables: {tone: {type: 'string'}},\r\n agent: {initialWorkspaceFiles: {'SOUL.md': 'Be {{ vars.tone }}'}},\r\n"+
		"configuration: {values: {agents: {defaults: {model: 'offline-echo/echo'}}}},}")
	s.run("preset", "create", "Polite", "-f", template)
	s.piped(strings.Replace(s.run("preset", "get", "polite"), "Be ", "Stay ", 1), "preset", "set", "polite", "-f", "-")

	assert.Contains(t, s.fails(remote.ExitInvalid, "agent", "create", "Wren", "--preset", "polite"), "--var tone=")
	assert.Contains(t, s.fails(remote.ExitInvalid, "agent", "create", "Wren", "--preset", "polite", "--var", "tune=x"), "no variable “tune”")
	id := s.json("agent", "create", "Wren", "--preset", "polite", "--var", "tone=kind; brief", "--no-deploy").Get("id").String()
	soul, err := s.Files.Read(t.Context(), s.Admin, s.Namespace, id, "SOUL.md")
	require.NoError(t, err)
	assert.Equal(t, "Stay kind; brief", soul.Content)

	s.run("preset", "create", "Like Wren", "--from-agent", "wren")
	s.run("preset", "delete", "polite", "-y")
	assert.Equal(t, `["Like Wren"]`, s.json("preset", "list", "-q", "li").Get("#.name").Raw)
}

func TestTalkingToAnAgent(t *testing.T) {
	s := serve(t)
	a := s.RunningAgent("Triage")

	t.Run("one message, or standard input", func(*testing.T) {
		assert.Equal(t, "You said: Hello\n", s.run("agent", "chat", "triage", "Hello"))
		assert.Equal(t, "You said: two\nlines\n", s.piped("two\r\nlines\r\n", "agent", "chat", "triage"))
		assert.Equal(t, `["You said: Hi","mine"]`, s.json("agent", "chat", "triage", "Hi", "--session", "mine").Get("[reply,session]").Raw)
		assert.Contains(t, s.fails(remote.ExitUnavailable, "agent", "chat", "triage", harnesstest.Fail), harnesstest.FailureMessage)
	})

	t.Run("its text cannot steer the terminal", func(*testing.T) {
		const hostile = "a\x1b]0;title\a\u009b2J\u202eb\x7f"
		assert.Equal(t, "You said: a�]0;title��2J�b�\n", s.run("agent", "chat", "triage", hostile))
		turn := s.json("agent", "chat", "triage", hostile)
		assert.Equal(t, "You said: "+hostile, turn.Get("reply").String())
		assert.Regexp(t, `^[ -~\n]*$`, turn.Raw)
		assert.NotContains(t, s.fails(remote.ExitNotFound, "agent", "get", hostile), "\x1b")
	})

	t.Run("the answer streams, and Ctrl-C stops it; logs follow", func(*testing.T) {
		logs := s.start(nil, "agent", "logs", "-f", "triage")
		p := s.start(nil, "agent", "chat", "triage", harnesstest.Hang)
		p.await(&p.out, harnesstest.HangReply)
		p.interrupt()
		p.exits(remote.ExitInterrupted)
		logs.await(&logs.out, harnesstest.HangStoppedLine)
		logs.interrupt()
		followed, _ := logs.exits(0)
		assert.Equal(t, s.run("agent", "logs", "triage"), followed)
	})

	t.Run("a conversation keeps its session, outlives a failure and asks for approval", func(*testing.T) {
		p, keyboard := s.atTerminal("agent", "chat", "triage")
		p.answer(keyboard, "> ", harnesstest.Fail)
		p.answer(keyboard, harnesstest.FailureMessage, harnesstest.AskApproval("", "rm -r build"))
		p.answer(keyboard, "Allow exec (rm -r build)? [y/N]", "yes")
		p.await(&p.out, harnesstest.ApprovedReply)
		_, err := io.WriteString(keyboard, "\x04")
		require.NoError(t, err)
		_, log := p.exits(0)
		_, session, _ := strings.Cut(strings.TrimSpace(log), "--session ")
		assert.Equal(t, 2, s.Count("chat_turns WHERE session = ?", session))
	})

	t.Run("a stopped Agent refuses", func(*testing.T) {
		s.run("agent", "stop", a.ID, "--no-wait")
		s.AwaitStatus(a.ID, agent.Stopped)
		s.fails(remote.ExitConflict, "agent", "chat", "triage", "Hello")
	})
}
