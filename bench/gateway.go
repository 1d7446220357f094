package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/credential"
	"berth/internal/db"
	"berth/internal/gateway"
	"berth/internal/installation"
	"berth/internal/outbound"
	"berth/internal/provider"
	"berth/internal/secret"
)

const (
	// promptSize is about that of an Agent's instructions and tools.
	promptSize = 32 << 10
	// answerTime keeps the work of counting a finished answer from competing
	// with its first token for a core. No real model is done sooner.
	answerTime = 2 * time.Millisecond
)

// firstToken compares a streamed model call through the gateway with one made straight to the model.
func (r *rig) firstToken(ctx context.Context) (result, error) {
	model := httptest.NewServer(http.HandlerFunc(answer))
	defer model.Close()
	placeholder, err := r.berth.bindAgent(ctx, provider.Target{Kind: provider.Compatible, BaseURL: model.URL})
	if err != nil {
		return result{}, err
	}
	direct := &server{address: model.Listener.Addr().String()}
	roots := map[*server]string{r.berth: gateway.Path}
	body := `{"model":"bench","messages":[{"role":"user","content":"` + strings.Repeat("word ", promptSize/5) + `"}],"stream":true}`
	ours, theirs, err := interleave(rounds, func(s *server) (float64, error) {
		return timeToFirstByte(ctx, s.address, fmt.Appendf(nil,
			"POST %s/v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
			roots[s], placeholder, len(body), body))
	}, r.berth, direct)
	return result{"First token through the gateway", "ms", ours, theirs, "at most 1 ms more", ours-theirs <= 1}, err
}

func answer(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Hello"}}]}`+"\n\n")
	_ = http.NewResponseController(w).Flush()
	time.Sleep(answerTime)
	fmt.Fprint(w, `data: {"choices":[],"usage":{"prompt_tokens":8000,"completion_tokens":1}}`+"\n\ndata: [DONE]\n\n")
}

// bindAgent gives one of the fleet what a deploy would, and both kinds of budget.
func (f fleet) bindAgent(ctx context.Context, target provider.Target) (placeholder string, err error) {
	in, err := installation.Open(ctx, f.dataDir, "")
	if err != nil {
		return "", err
	}
	defer in.Close()
	a, err := offlineApp(ctx, in)
	if err != nil {
		return "", err
	}
	a.Connections.Providers = provider.NewClient(outbound.NewGuard(outbound.Options{}), provider.Addresses{})
	agents, err := a.Agents.List(ctx, f.admin.Actor, f.namespaceID, agent.Filter{}, db.Range{Limit: 1})
	if err != nil {
		return "", err
	}
	bound := agents.Items[0]
	source, err := a.Sources.Create(ctx, f.admin.Actor, f.namespaceID, credential.ForKey("Bench", target, secret.RefTo(f.namespaceID, bound.HarnessAuth.SecretID())))
	if err != nil {
		return "", err
	}
	for _, scope := range []access.Resource{access.Namespace(f.namespaceID), access.Agent(f.namespaceID, bound.ID)} {
		if _, err := a.Usage.SetBudget(ctx, f.admin.Actor, scope, 1e12); err != nil {
			return "", err
		}
	}
	placeholder, err = a.Gateway.Issue(ctx, bound.ID, source.ID)
	return placeholder, errors.Join(err, a.Access.Bind(ctx, bound.ServicePrincipalID, access.AgentGrant, access.Source(f.namespaceID, source.ID)))
}

// timeToFirstByte returns the median milliseconds until a reply's body begins.
func timeToFirstByte(ctx context.Context, address string, request []byte) (float64, error) {
	conn, err := connect(ctx, address)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	took := make([]float64, samples)
	for n := range took {
		var first arrival
		began := time.Now()
		if err := conn.exchange(request, &first); err != nil {
			return 0, err
		}
		if first.at.IsZero() {
			return 0, errors.New("the model's answer was empty")
		}
		took[n] = milliseconds(first.at.Sub(began))
	}
	return median(took), nil
}

// arrival notes when it is first written to.
type arrival struct{ at time.Time }

func (a *arrival) Write(p []byte) (int, error) {
	if a.at.IsZero() {
		a.at = time.Now()
	}
	return len(p), nil
}
