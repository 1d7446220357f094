package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/credential"
	"berth/internal/deployment"
	"berth/internal/harness"
	"berth/internal/harness/codex"
	"berth/internal/harness/fronted"
	"berth/internal/harness/openclaw"
	"berth/internal/provider/echo"
	"berth/internal/secret"
	"berth/internal/toolchain"
	"berth/web/wire"
)

const (
	// deployRounds is small because each start of OpenClaw takes half a minute.
	deployRounds = 5
	pollInterval = 20 * time.Millisecond
	firstMessage = "Are you there?"
)

// start is what it took to get a new Agent's first reply.
type start struct{ seconds, megabytes float64 }

// deployAll compares a deploy of each Harness with OpenClaw started by hand.
func (r *rig) deployAll(ctx context.Context) ([]result, error) {
	dir, err := toolchain.DefaultDir()
	if err != nil {
		return nil, err
	}
	r.stopServers()
	if _, err := r.small.restart(ctx); err != nil {
		return nil, err
	}
	model := httptest.NewServer(http.StripPrefix(echo.Path, echo.Handler()))
	defer model.Close()
	cache := &toolchain.Cache{Dir: dir}
	gateway := openclaw.New(cache)

	embedded, alone, err := r.compareStarts(ctx, valuesFor(harness.OpenClaw, model.URL), gateway)
	if err != nil {
		return nil, err
	}
	dedicated, pair, err := r.compareStarts(ctx, valuesFor(harness.Codex, model.URL), fronted.New(gateway, codex.New(cache)))
	return []result{
		{"Deploy to first reply, Embedded", "s", embedded.seconds, alone.seconds, "at most 1.1×", embedded.seconds <= 1.1*alone.seconds},
		{"Deploy to first reply, Dedicated Codex", "s", dedicated.seconds, pair.seconds, "at most 0.1×", dedicated.seconds <= 0.1*pair.seconds},
		{"Memory of a Dedicated Codex Agent", "MB", dedicated.megabytes, pair.megabytes, "at most 0.2×", dedicated.megabytes <= 0.2*pair.megabytes},
	}, err
}

func (r *rig) compareStarts(ctx context.Context, values json.RawMessage, baseline harness.Runtime) (ours, theirs start, err error) {
	var deployed, byHand []start
	for round := range deployRounds {
		ours, ourErr := r.small.deploy(ctx, values)
		theirs, theirErr := startByHand(ctx, baseline, values)
		if err := errors.Join(ourErr, theirErr); err != nil {
			return ours, theirs, err
		}
		progress("Measured: %s, round %d: %.1f s against %.1f s", configuration.Harness(values).Label(), round+1, ours.seconds, theirs.seconds)
		deployed, byHand = append(deployed, ours), append(byHand, theirs)
	}
	return medianStart(deployed), medianStart(byHand), nil
}

func medianStart(starts []start) start {
	var seconds, megabytes []float64
	for _, s := range starts {
		seconds, megabytes = append(seconds, s.seconds), append(megabytes, s.megabytes)
	}
	return start{median(seconds), median(megabytes)}
}

func valuesFor(id harness.ID, modelURL string) json.RawMessage {
	return fmt.Appendf(nil, `{"agents":{"defaults":{"model":"bench/echo","models":{"bench/echo":{"agentRuntime":{"id":%q}}}}},
		"models":{"providers":{"bench":{"baseUrl":%q,"api":"openai-responses","models":[{"id":"echo","name":"echo"}]}}}}`, id, modelURL+echo.Path)
}

// deploy times a saved Agent from the request to deploy it, and then stops it.
func (s *server) deploy(ctx context.Context, values json.RawMessage) (took start, err error) {
	path, err := s.saveAgent(ctx, values)
	if err != nil {
		return took, err
	}
	began := time.Now()
	if err := s.deployAgent(ctx, path); err != nil {
		return took, err
	}
	turn, err := call[struct{ Reply string }](ctx, s, http.MethodPost, path+"/chat", map[string]string{"message": firstMessage})
	if err := cmp.Or(err, checkReply(turn.Reply)); err != nil {
		return took, err
	}
	took.seconds = time.Since(began).Seconds()
	if took.megabytes, err = memoryBeneath(ctx, s.process.Process.Pid); err != nil {
		return took, err
	}
	return took, s.stopAgent(ctx, path)
}

func (s *server) deployAgent(ctx context.Context, path string) error {
	version, err := call[deployment.Version](ctx, s, http.MethodPost, path+"/deploy", nil)
	for ; err == nil && !version.Finished(); time.Sleep(pollInterval) {
		version, err = call[deployment.Version](ctx, s, http.MethodGet, path+"/deployments/"+version.ID, nil)
	}
	if err != nil || version.Error != nil {
		return fmt.Errorf("deploy: %w", cmp.Or(err, error(version.Error)))
	}
	return nil
}

func (s *server) stopAgent(ctx context.Context, path string) error {
	a, err := call[agent.Agent](ctx, s, http.MethodPost, path+"/stop", nil)
	for ; err == nil && a.Runtime.Status != agent.Stopped; time.Sleep(pollInterval) {
		a, err = call[agent.Agent](ctx, s, http.MethodGet, path, nil)
	}
	return err
}

// saveAgent keeps the key behind the gateway, as the form does, and returns the Agent's path.
func (s *server) saveAgent(ctx context.Context, values json.RawMessage) (string, error) {
	name := rand.Text()
	target, err := configuration.Model(values)
	if err != nil {
		return "", err
	}
	source, err := call[credential.Source](ctx, s, http.MethodPost, "/credential-sources", credential.ForKey(name, target, secret.RefTo(s.namespaceID, s.sharedSecretID)))
	if err != nil {
		return "", err
	}
	config, err := call[configuration.Configuration](ctx, s, http.MethodPost, "/configurations", configuration.Input{Kind: configuration.KindAgent, Values: values})
	if err != nil {
		return "", err
	}
	saved, err := call[agent.Agent](ctx, s, http.MethodPost, "/agents", agent.Input{
		Name: name, ConfigurationID: config.ID, Options: agent.Options{HarnessAuth: agent.Through(source.ID)},
	})
	return "/agents/" + saved.ID, err
}

func checkReply(reply string) error {
	if !strings.Contains(reply, firstMessage) {
		return fmt.Errorf("the Agent answered %q", reply)
	}
	return nil
}

// call makes an administrator's API request beneath the fleet's Namespace.
func call[Data any](ctx context.Context, s *server, method, path string, input any) (Data, error) {
	reply, err := callForReply[Data](ctx, s, method, path, input)
	return reply.Data, err
}

type apiReply[Data any] struct {
	Data Data
	Meta wire.Meta
}

func callForReply[Data any](ctx context.Context, s *server, method, path string, input any) (decoded apiReply[Data], err error) {
	var body bytes.Buffer
	if input != nil {
		if err := json.NewEncoder(&body).Encode(input); err != nil {
			return decoded, err
		}
	}
	var reply bytes.Buffer
	if err := fetch(ctx, s.address, s.apiRequest(method, path, body.Bytes()), &reply); err != nil {
		return decoded, fmt.Errorf("%w: %s", err, &reply)
	}
	err = json.Unmarshal(reply.Bytes(), &decoded)
	return decoded, err
}
