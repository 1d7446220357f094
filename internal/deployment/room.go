package deployment

import (
	"context"

	"berth/internal/db"
	"berth/internal/fault"
)

// DefaultRunningLimit is how many Agents of a Namespace may run, unless the server is told otherwise.
const DefaultRunningLimit = 100

// Room is how many of a Namespace's Agents run, and how many may.
type Room struct {
	Count int `json:"count" doc:"The Agents that were deployed and not stopped since, whatever their status."`
	Limit int `json:"limit"`
	// ServerLimit is what Limit is unless IsOwn.
	ServerLimit int  `json:"serverLimit"`
	IsOwn       bool `json:"isOwn" doc:"Whether the Namespace has a limit of its own."`
}

// RoomIn is part of an operation that has authorized already.
func (s *Service) RoomIn(ctx context.Context, namespaceID string) (Room, error) {
	return db.Get(ctx, s.DB, nil, func(row db.Row) (Room, error) {
		room := Room{ServerLimit: s.RunningLimit}
		err := row.Scan(&room.Count, &room.Limit, &room.IsOwn)
		return room, err
	}, `SELECT (SELECT count(*) FROM agents WHERE namespace_id = ?1 AND standing = 'started' AND desired_state = 'running'),
	           coalesce(running_limit, ?2), running_limit NOT NULL
		FROM namespaces WHERE id = ?1`, namespaceID, s.RunningLimit)
}

// RequireRoom refuses one more running Agent in a Namespace that is full. A deploy
// asks inside its transaction, so two cannot take the last place. Other callers
// only spare themselves work that the deploy would refuse.
func (s *Service) RequireRoom(ctx context.Context, namespaceID string) error {
	room, err := s.RoomIn(ctx, namespaceID)
	if err != nil || room.Count < room.Limit {
		return err
	}
	return fault.New(fault.ResourceConflict,
		"This Namespace's limit on running Agents is %d, and it has %d. Stop %d first, or ask an Installation admin to raise the limit",
		room.Limit, room.Count, room.Count-room.Limit+1)
}
