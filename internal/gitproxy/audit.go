package gitproxy

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/fault"
	"berth/internal/naming"
)

const (
	maxAuditedRefs = 10
	shortID        = 10
)

// audit records a call under the Agent's own identity. A push is recorded before
// it is sent, so that none arrives unrecorded.
func (p *Proxy) audit(ctx context.Context, a agent.Agent, repositoryID string, asked service, outcome audit.Outcome, detail string) error {
	target := access.Repository(a.NamespaceID, naming.Shorten(repositoryID, naming.MaxLength))
	name, err := p.Access.NameOf(ctx, target)
	if err != nil {
		return err
	}
	return audit.Record(ctx, p.DB, audit.Event{
		ActorID: a.ServicePrincipalID, ActorName: a.Name, Action: asked.verb(), NamespaceID: a.NamespaceID,
		TargetKind: string(target.Kind), TargetID: target.ID, TargetName: name, Outcome: outcome, Detail: detail,
	})
}

// auditRefusal returns refusal once that is recorded.
func (p *Proxy) auditRefusal(ctx context.Context, a agent.Agent, repositoryID string, asked service, refusal error) error {
	reason, _, _ := strings.Cut(fault.From(refusal).Message, ". ")
	return cmp.Or(p.audit(ctx, a, repositoryID, asked, audit.Refused, reason), refusal)
}

func describe(updates []update) string {
	var described []string
	for _, u := range updates[:min(len(updates), maxAuditedRefs)] {
		described = append(described, u.String())
	}
	if more := len(updates) - len(described); more > 0 {
		described = append(described, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(described, ", ")
}

func (u update) String() string {
	ref := strings.ToValidUTF8(naming.Shorten(u.ref, naming.MaxLength), "\uFFFD")
	switch {
	case strings.Trim(u.to, "0") == "":
		return "delete " + ref
	case strings.Trim(u.from, "0") == "":
		return "create " + ref + " at " + u.to[:shortID]
	}
	return "move " + ref + " from " + u.from[:shortID] + " to " + u.to[:shortID]
}
