package chat

import (
	"context"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/harness"
)

// The methods in this file are parts of operations on a Room, which have authorized already.

// Room holds conversations that belong to everyone who may operate an Agent.
type Room struct {
	// ID takes the place of a person's.
	AgentID, ID string
	Place       harness.Place
}

func (r Room) conversation(session string) conversation {
	return conversation{r.AgentID, r.ID, session}
}

// SendIn is [Service.Send] in a Room. The turn begins once ctx's transaction has committed.
func (s *Service) SendIn(ctx context.Context, room Room, sender access.Actor, a agent.Agent, in Input) (Turn, error) {
	return s.send(ctx, sender, a, room.ID, room.Place, in)
}

// HistoryIn is [Service.History] in a Room.
func (s *Service) HistoryIn(ctx context.Context, room Room, session string) ([]Turn, error) {
	return s.turns(ctx, room.conversation(session), 0)
}

// FollowIn is [Service.Follow] in a Room.
func (s *Service) FollowIn(ctx context.Context, room Room, turn Turn, show func(Turn)) (Turn, error) {
	return s.follow(ctx, room.AgentID, turn, show, func() ([]Turn, error) { return s.turns(ctx, room.conversation(turn.Session), turn.ID) })
}

// Activity is what a conversation is doing, or how its last turn ended.
type Activity struct {
	State State `json:"state"`
	// NeedsApproval means that a call waits for a person.
	NeedsApproval bool `json:"needsApproval"`
}

// ActivityIn returns the activity of each of a Room's conversations, by session.
func (s *Service) ActivityIn(ctx context.Context, room Room) (map[string]Activity, error) {
	last, err := db.All(ctx, s.DB, func(row db.Row) (t Turn, err error) {
		err = row.Scan(&t.ID, &t.Session, &t.State)
		return t, err
	}, `SELECT max(id), session, state FROM chat_turns WHERE agent_id = ? AND principal_id = ? GROUP BY session`, room.AgentID, room.ID)
	activities := make(map[string]Activity, len(last))
	for _, turn := range last {
		activities[turn.Session] = Activity{State: turn.State}
		if e, ok := s.exchangeOf(room.conversation(turn.Session)); ok && turn.State == Answering {
			activities[turn.Session] = e.activity(turn.ID)
		}
	}
	return activities, err
}

// activity is that of the turn with turnID, which may be about to take e's place.
func (e *exchange) activity(turnID int64) Activity {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.turn.ID != turnID {
		return Activity{State: Answering}
	}
	return Activity{State: e.turn.State, NeedsApproval: e.turn.NeedsApproval()}
}

// StopIn stops one of a Room's conversations, or all if session is empty, and
// returns once no such turn is under way.
func (s *Service) StopIn(ctx context.Context, room Room, session string) error {
	return s.Agents.Changes.Until(ctx, room.AgentID, func() (bool, error) {
		activities, err := s.ActivityIn(ctx, room)
		isQuiet := true
		for each, activity := range activities {
			if activity.State != Answering || session != "" && session != each {
				continue
			}
			isQuiet = false
			if e, ok := s.exchangeOf(room.conversation(each)); ok {
				e.cancel()
			}
		}
		return isQuiet, err
	})
}
