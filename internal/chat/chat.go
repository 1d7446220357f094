// Package chat carries conversations between people and running Agents.
//
// A turn belongs to the server, not to the request that began it, so it goes on
// through a reload. The transcript is kept here, which makes it readable while
// the Agent is stopped. Each person sees only their own conversations, and
// of other people's only the calls that they are named to approve. The
// conversations of a [Room] are shared instead.
package chat

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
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
	ID      int64  `json:"id"`
	Session string `json:"session"`
	State   State  `json:"state"`
	Message string `json:"message"`
	// Author names who wrote the message.
	Author string             `json:"author,omitempty"`
	Reply  string             `json:"reply"`
	Tools  []harness.ToolCall `json:"tools"`
	// Approvals are the calls that have needed a person.
	Approvals []Approval `json:"approvals"`
	// Failure says why a failed turn ended.
	Failure   string    `json:"failure,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
}

// NeedsApproval reports whether one of the turn's calls waits for a person.
func (t Turn) NeedsApproval() bool {
	return slices.ContainsFunc(t.Approvals, func(a Approval) bool { return a.State == Waiting })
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

// conversation identifies a session with one Agent. Its owner is a person or a [Room].
type conversation struct{ agentID, ownerID, session string }

// NewSession names a conversation that does not exist yet.
func NewSession() string { return strings.ToLower(rand.Text()) }

// Send begins a turn and returns at once.
func (s *Service) Send(ctx context.Context, actor access.Actor, namespaceID, agentID string, in Input) (turn Turn, err error) {
	err = s.Agents.Change(ctx, actor, access.Operate, namespaceID, agentID, func(ctx context.Context, a agent.Agent) (err error) {
		audit.Describe(ctx, "chat", "")
		turn, err = s.send(ctx, actor, a, actor.ID, harness.Place{}, in)
		return err
	})
	return turn, err
}

// send records a turn, which begins once ctx's transaction has committed.
func (s *Service) send(ctx context.Context, sender access.Actor, a agent.Agent, ownerID string, place harness.Place, in Input) (Turn, error) {
	in.Message = strings.TrimSpace(plaintext.Normalize(in.Message))
	if err := validate.Struct(in); err != nil {
		return Turn{}, err
	}
	to, secrets, err := s.Deployments.Reach(ctx, a)
	if err != nil {
		return Turn{}, err
	}
	e := &exchange{
		conversation: conversation{a.ID, ownerID, cmp.Or(in.Session, NewSession())},
		namespaceID:  a.NamespaceID,
		agentName:    a.Name,
		sender:       sender,
		to:           to,
		place:        place,
		message:      in.Message,
		redactor:     redact.New(secrets...),
	}
	turn, err := s.insert(ctx, e.conversation, sender.Name, e.redactor.String(in.Message))
	if err != nil {
		return Turn{}, err
	}
	// The turn outlives both the request and its transaction.
	lasting := audit.WithRequestID(context.Background(), audit.RequestID(ctx))
	db.AfterCommit(ctx, func() { s.begin(lasting, e, turn) })
	return turn, nil
}

// Follow calls show with each new state of a turn that actor began, and returns
// its last. Ending ctx stops the following, not the turn.
func (s *Service) Follow(ctx context.Context, actor access.Actor, namespaceID, agentID string, turn Turn, show func(Turn)) (Turn, error) {
	return s.follow(ctx, agentID, turn, show, func() ([]Turn, error) {
		return s.ownTurns(ctx, actor, namespaceID, agentID, turn.Session, turn.ID)
	})
}

func (s *Service) follow(ctx context.Context, agentID string, turn Turn, show func(Turn), read func() ([]Turn, error)) (Turn, error) {
	changed, stop := s.Agents.Changes.Watch(agentID)
	defer stop()
	for {
		turns, err := read()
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
	return s.ownTurns(ctx, actor, namespaceID, agentID, session, 0)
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
