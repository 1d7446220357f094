package remote

import (
	"context"
	"net/http"
	"strings"
	"time"

	"berth/internal/chat"
	"berth/internal/client"
	"berth/internal/fault"
	"berth/internal/manager"
)

type approvalCommands struct {
	Flags
	Agent string `placeholder:"NAME" predictor:"agent" help:"Only this Agent's requests, and the calls of its plugins too."`

	List    approvalList    `cmd:"" aliases:"ls" help:"List what waits for you."`
	Approve approvalApprove `cmd:"" help:"Show a request in full, then approve it."`
	Refuse  approvalRefuse  `cmd:"" help:"Refuse a request."`
}

// waiting is a request of agent_manager, or the call of a plugin in a chat.
type waiting struct {
	ID        string    `json:"id"`
	AgentName string    `json:"agentName"`
	Title     string    `json:"title"`
	Details   []string  `json:"details"`
	ExpiresAt time.Time `json:"expiresAt"`

	// answer returns the route and the body that decide it.
	answer func(approve bool) (path string, body any)
}

func (g *approvalCommands) waiting(ctx context.Context, s *Session) ([]waiting, error) {
	var agentID string
	all := []waiting{}
	if g.Agent != "" {
		a, path, err := agents.find(ctx, s, g.Agent)
		if err != nil {
			return nil, err
		}
		calls, err := client.List[chat.Approval](ctx, s.API, path+"/approvals", nil)
		if err != nil {
			return nil, err
		}
		for _, call := range calls {
			all = append(all, waiting{call.ID, a.Name, "Call " + call.Call(), []string{call.Summary, "Asked by: " + call.AskedBy}, call.ExpiresAt, func(approve bool) (string, any) {
				return path + "/approvals/" + call.ID, decisionOf(approve)
			}})
		}
		agentID = a.ID
	}
	requests, err := client.List[manager.Request](ctx, s.API, s.Path("/approvals"), nil)
	for _, r := range requests {
		if agentID == "" || agentID == r.AgentID {
			all = append(all, waiting{r.ID, r.AgentName, r.Title, detailsOf(r.Plan), r.ExpiresAt, func(approve bool) (string, any) {
				return s.Path("/approvals/" + r.ID), map[string]bool{"approve": approve}
			}})
		}
	}
	return all, err
}

func decisionOf(approve bool) any {
	if approve {
		return map[string]string{"decision": "approve"}
	}
	return map[string]string{"decision": "refuse"}
}

func detailsOf(plan manager.Plan) []string {
	details := []string{plan.Effect}
	for _, fact := range plan.Facts {
		details = append(details, fact.Label+": "+fact.Value)
	}
	if plan.LosesWork {
		details = append(details, "This loses work that is nowhere else")
	}
	if plan.Text != "" {
		// The bar keeps the Agent's words from passing for Berth's.
		details = append(details, "In the Agent's words:\n  | "+strings.ReplaceAll(plan.Text, "\n", "\n  | "))
	}
	return details
}

func (g *approvalCommands) find(ctx context.Context, s *Session, id string) (waiting, error) {
	all, err := g.waiting(ctx, s)
	if err != nil {
		return waiting{}, err
	}
	for _, w := range all {
		if w.ID == id {
			return w, nil
		}
	}
	return waiting{}, fault.New(fault.NotFound, "Nothing with the ID %s waits for you%s", id, when(g.Agent == "", ". For a plugin's call, add --agent"))
}

func (w waiting) decide(ctx context.Context, s *Session, approve bool, outcome string) error {
	path, body := w.answer(approve)
	if err := s.API.Do(ctx, http.MethodPost, path, body); err != nil {
		return err
	}
	return s.Done(w, "%s for “%s”: %s", outcome, w.AgentName, w.Title)
}

type approvalList struct{}

func (approvalList) Run(ctx context.Context, s *Session, group *approvalCommands) error {
	all, err := group.waiting(ctx, s)
	if err != nil {
		return err
	}
	return table(s, all, []string{"AGENT", "ASKS TO", "EXPIRES", "ID"}, func(w waiting) []string { return []string{w.AgentName, w.Title, ago(w.ExpiresAt), w.ID} })
}

type approvalApprove struct {
	ID string `arg:"" help:"ID of the request."`
	ConsentFlag
}

func (c approvalApprove) Run(ctx context.Context, s *Session, group *approvalCommands) error {
	w, err := group.find(ctx, s, c.ID)
	if err != nil {
		return err
	}
	s.Notef("“%s” asks: %s\n  %s", w.AgentName, w.Title, strings.Join(w.Details, "\n  "))
	if err := c.confirm(ctx, s, "Approve it?"); err != nil {
		return err
	}
	return w.decide(ctx, s, true, "Approved")
}

type approvalRefuse struct {
	ID string `arg:"" help:"ID of the request."`
}

func (c approvalRefuse) Run(ctx context.Context, s *Session, group *approvalCommands) error {
	w, err := group.find(ctx, s, c.ID)
	if err != nil {
		return err
	}
	return w.decide(ctx, s, false, "Refused")
}
