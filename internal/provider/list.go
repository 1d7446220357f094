package provider

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"berth/internal/outbound"
)

const (
	listTimeout = 15 * time.Second
	// maxListReply has room for aggregators, which describe each model at length.
	maxListReply    = 8 << 20
	maxListedModels = 1000
	maxModelIDBytes = 256
)

// ListModels asks a Compatible endpoint for its model IDs, and returns the
// first thousand in sorted order. Its errors are those of [Client.Try].
func (c *Client) ListModels(ctx context.Context, t Target, key string, reach outbound.Reach) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()

	t.Model = "" // no failure of this call is the chosen model's
	listing, err := c.newCall(t, key, reach, func(protocol) string { return "/models" })
	if err != nil {
		return nil, err
	}
	if listing.target.API == Messages {
		// Anthropic's list has pages, of twenty unless it is asked for more.
		listing.url.RawQuery = "limit=" + strconv.Itoa(maxListedModels)
	}
	answer, err := listing.send(ctx, http.MethodGet, nil, maxListReply)
	if err != nil {
		return nil, err
	}
	if err := listing.diagnose(answer); err != nil {
		return nil, err
	}
	if answer.cut {
		return nil, fail(Unavailable, "The endpoint's list of models is too large to read. Enter the model ID manually")
	}
	models, ok := parseModelList(answer.body)
	if !ok {
		return nil, listing.wrongAddress("did not answer with a list of models")
	}
	return usableIDs(models), nil
}

type listedModel struct {
	ID string `json:"id"`
}

// parseModelList accepts OpenAI's envelope, whose data is null at an Ollama
// with nothing pulled, and the bare array that some services send.
func parseModelList(body []byte) (models []listedModel, ok bool) {
	var envelope struct {
		Data json.RawMessage `json:"data"`
	}
	if json.Unmarshal(body, &envelope) == nil {
		body = envelope.Data
	}
	err := json.Unmarshal(body, &models)
	return models, err == nil
}

func usableIDs(models []listedModel) []string {
	var ids []string
	for _, model := range models {
		if model.ID != "" && len(model.ID) <= maxModelIDBytes && !strings.ContainsFunc(model.ID, unicode.IsControl) {
			ids = append(ids, model.ID)
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	return ids[:min(len(ids), maxListedModels)]
}
