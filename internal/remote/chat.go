package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	"berth/internal/chat"
	"berth/internal/fault"
	"berth/internal/terminal"
)

// maxMessage is in bytes, and more than the server takes: the limit is its to name.
const maxMessage = 1 << 20

// chatFlags are those of a conversation, with an Agent or in one of its worktrees.
type chatFlags struct {
	Message string `arg:"" optional:"" help:"What to say. Without it, standard input is the message, or a terminal holds a conversation."`
	Session string `placeholder:"ID" help:"Go on with an earlier conversation."`
}

type agentChat struct {
	AgentArg
	chatFlags
}

func (c agentChat) Run(ctx context.Context, s *Session) error {
	_, agentPath, err := agents.find(ctx, s, c.Agent)
	if err != nil {
		return err
	}
	return c.talk(ctx, s, agentPath, agentPath)
}

func (f chatFlags) talk(ctx context.Context, s *Session, agentPath, placePath string) error {
	c := &conversation{Session: s, agentPath: agentPath, path: placePath + "/chat", id: f.Session}
	switch {
	case f.Message != "":
		return c.say(ctx, f.Message)
	case s.Interactive():
		return c.hold(ctx)
	}
	piped, err := s.ReadAll(ctx, maxMessage)
	switch {
	case err != nil:
		return err
	case len(piped) <= maxMessage && !utf8.Valid(piped):
		return fault.Invalid("", "The message must be UTF-8 text")
	}
	return c.say(ctx, string(piped))
}

// conversation is a session, which has no ID until its first message.
type conversation struct {
	*Session
	agentPath, path, id string

	// Of the turn under way: the reply that was printed, and the calls that were mentioned.
	shown     string
	mentioned map[string]bool
	midLine   bool
}

// hold reads messages until the input ends. An answer that fails does not end the conversation.
func (c *conversation) hold(ctx context.Context) error {
	c.Notef("Type a message and press Enter. Ctrl-D ends the conversation.")
	defer func() {
		if c.id != "" {
			c.Notef("To go on later, add --session %s", c.id)
		}
	}()
	for {
		message, err := c.Ask(ctx, "> ")
		if err == nil && message != "" {
			err = c.say(ctx, message)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case fault.Ignore(err, fault.InvalidRequest, fault.ResourceConflict, fault.DependencyUnavailable) != nil:
			return err
		case err != nil:
			c.Notef("%s", Explain(err))
		}
	}
}

func (c *conversation) say(ctx context.Context, message string) error {
	c.shown, c.mentioned = "", map[string]bool{}
	defer c.endLine()
	turn, err := c.API.Chat(ctx, c.path, chat.Input{Message: message, Session: c.id}, func(turn chat.Turn) error { return c.show(ctx, turn) })
	if ctx.Err() != nil && c.id != "" {
		return c.stop(ctx)
	}
	if err != nil {
		return err
	}
	if err := c.show(ctx, turn); err != nil {
		return err
	}
	return c.Show(turn, c.endLine)
}

// stop ends the answer in the server too, where it would go on spending tokens.
func (c *conversation) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if err := c.API.Do(ctx, http.MethodPost, c.path+"/stop", map[string]string{"session": c.id}); err != nil {
		return exitError{ExitInterrupted, "Interrupted, but the answer could not be stopped. " + err.Error()}
	}
	return exitError{ExitInterrupted, "The answer was stopped"}
}

// show prints what is new in the turn.
func (c *conversation) show(ctx context.Context, turn chat.Turn) error {
	c.id = turn.Session
	if !c.wantsJSON {
		c.extend(strings.TrimSpace(turn.Reply))
	}
	for _, call := range turn.Tools {
		if c.isNew(call.ID) {
			c.Notef("  Using %s%s", call.Name, when(call.Summary != "", ": "+call.Summary))
		}
	}
	for _, approval := range turn.Approvals {
		if approval.State == chat.Waiting && c.isNew(approval.ID) {
			if err := c.seek(ctx, approval); err != nil {
				return err
			}
		}
	}
	return c.Err()
}

// extend cannot take back what was printed, so a reply that was revised is printed anew.
func (c *conversation) extend(reply string) {
	if strings.HasPrefix(c.shown, reply) {
		return
	}
	added, grew := strings.CutPrefix(reply, c.shown)
	if !grew {
		c.endLine()
	}
	c.Print(added)
	c.shown, c.midLine = reply, true
}

func (c *conversation) endLine() {
	if c.midLine {
		c.Print("\n")
		c.midLine = false
	}
}

// isNew is true once for each call, and then makes room for a note on it.
func (c *conversation) isNew(id string) bool {
	if c.mentioned[id] {
		return false
	}
	c.mentioned[id] = true
	if c.Interactive() {
		c.endLine()
	}
	return true
}

// seek asks whoever is at the terminal, or says how anyone else can answer.
func (c *conversation) seek(ctx context.Context, a chat.Approval) error {
	call := a.Call() + when(a.Summary != "", " ("+a.Summary+")")
	if !c.Interactive() {
		c.Notef("  %s waits for approval: berth approval approve --agent %s %s", call, path.Base(c.agentPath), a.ID)
		return nil
	}
	err := c.Confirm(ctx, "Allow "+call+"?")
	if err != nil && !errors.Is(err, terminal.ErrDeclined) {
		return err
	}
	err = c.API.Do(ctx, http.MethodPost, c.agentPath+"/approvals/"+a.ID, decisionOf(err == nil))
	if err != nil && fault.Ignore(err, fault.Forbidden, fault.ResourceConflict) == nil {
		// It is someone else's to decide, or was decided meanwhile.
		c.Notef("  %s", err)
		return nil
	}
	return err
}
