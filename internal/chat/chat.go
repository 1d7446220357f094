// Package chat carries conversations between people and running Agents.
//
// A turn belongs to the server, not to the request that began it, so it goes on
// through a reload. The transcript is kept here, which makes it readable while
// the Agent is stopped. Each person sees only their own conversations, and
// of other people's only the calls that they are named to approve.
package chat

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"sync"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/harness"
	"berth/internal/plaintext"
	"berth/internal/redact"
	"berth/internal/validate"
)

// Turn is one message and the Agent's answer to it.
type Turn struct {
	ID      int64              `json:"id"`
	Session string             `json:"session"`
	State   State              `json:"state"`
	Message string             `json:"message"`
	Reply   string             `json:"reply"`
	Tools   []harness.ToolCall `json:"tools"`
	// Approvals are the calls that have needed a person.
	Approvals []Approval `json:"approvals"`
	// Failure says why a failed turn ended.
	Failure   string    `json:"failure,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
}

// State is how far a turn has come.
type State string

// The states of a turn.
const (
	Answering State = "answering"
	Answered  State = "answered"
	Stopped   State = "stopped"
	Failed    State = "failed"
)

// Input is a message. Without a Session it begins a new conversation.
type Input struct {
	Message string `json:"message" form:"message" label:"Message" validate:"required,max=100000"`
	Session string `json:"session,omitempty" form:"session" label:"Session" validate:"max=200"`
}

// Service holds the chat operations.
type Service struct {
	DB          *db.DB
	Log         *slog.Logger
	Agents      *agent.Service
	Deployments *deployment.Service

	// answering holds the *exchange of each conversation whose last turn is not saved yet.
	answering sync.Map
	running   sync.WaitGroup
}

// conversation identifies one person's session with one Agent.
type conversation struct{ agentID, principalID, session string }

// NewSession names a conversation that does not exist yet.
func NewSession() string { return strings.ToLower(rand.Text()) }

// Send begins a turn and returns at once.
func (s *Service) Send(ctx context.Context, actor access.Actor, namespaceID, agentID string, in Input) (turn Turn, err error) {
	var begun *exchange
	err = s.Agents.Change(ctx, actor, access.Operate, namespaceID, agentID, func(ctx context.Context, a agent.Agent) error {
		audit.Describe(ctx, "chat", "")
		in.Message = strings.TrimSpace(plaintext.Normalize(in.Message))
		if err := validate.Struct(in); err != nil {
			return err
		}
		to, secrets, err := s.Deployments.Reach(ctx, a)
		if err != nil {
			return err
		}
		begun = &exchange{
			conversation: conversation{agentID, actor.ID, cmp.Or(in.Session, NewSession())},
			namespaceID:  namespaceID,
			agentName:    a.Name,
			sender:       actor,
			to:           to,
			message:      in.Message,
			redactor:     redact.New(secrets...),
		}
		turn, err = s.insert(ctx, begun.conversation, begun.redactor.String(in.Message))
		return err
	})
	if err != nil {
		return Turn{}, err
	}
	s.begin(ctx, begun, turn)
	return turn, nil
}

// Follow calls show with each new state of a turn that actor began, and returns
// its last. Ending ctx stops the following, not the turn.
func (s *Service) Follow(ctx context.Context, actor access.Actor, namespaceID, agentID string, turn Turn, show func(Turn)) (Turn, error) {
	changed, stop := s.Agents.Changes.Watch(agentID)
	defer stop()
	for {
		turns, err := s.turns(ctx, actor, namespaceID, agentID, turn.Session, turn.ID)
		if err != nil {
			return turn, err
		}
		if len(turns) == 0 {
			return turn, access.Missing(access.KindAgent)
		}
		if turn = turns[0]; turn.State != Answering {
			return turn, nil
		}
		show(turn)
		select {
		case <-changed:
		case <-ctx.Done():
			return turn, ctx.Err()
		}
	}
}

// History returns the latest turns of one of actor's conversations, oldest first.
func (s *Service) History(ctx context.Context, actor access.Actor, namespaceID, agentID, session string) ([]Turn, error) {
	return s.turns(ctx, actor, namespaceID, agentID, session, 0)
}

// LatestSession returns the conversation in which actor last wrote to the
// Agent, or a new one.
func (s *Service) LatestSession(ctx context.Context, actor access.Actor, namespaceID, agentID string) (string, error) {
	if _, err := s.Agents.GetFor(ctx, actor, access.Operate, namespaceID, agentID); err != nil {
		return "", err
	}
	session, err := db.Get(ctx, s.DB, nil, db.Column[string],
		`SELECT session FROM chat_turns WHERE agent_id = ? AND principal_id = ? ORDER BY id DESC LIMIT 1`, agentID, actor.ID)
	return cmp.Or(session, NewSession()), err
}

// Stop ends the turn under way in one of actor's conversations, if there is one.
func (s *Service) Stop(ctx context.Context, actor access.Actor, namespaceID, agentID, session string) error {
	return s.Agents.Change(ctx, actor, access.Operate, namespaceID, agentID, func(ctx context.Context, _ agent.Agent) error {
		audit.Describe(ctx, "stop-answer", "")
		if underWay, ok := s.exchangeOf(conversation{agentID, actor.ID, session}); ok {
			underWay.cancel()
		}
		return nil
	})
}

// Recover closes the turns that were under way when the last server ended.
func (s *Service) Recover(ctx context.Context) error {
	return s.DB.Exec(ctx, `UPDATE chat_turns SET state = ?, failure = 'Berth restarted before the answer came' WHERE state = 'answering'`, Failed)
}

// Close stops every turn and waits until each is saved.
func (s *Service) Close() {
	for _, found := range s.answering.Range {
		found.(*exchange).cancel()
	}
	s.running.Wait()
}
