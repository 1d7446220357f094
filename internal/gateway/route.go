package gateway

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"berth/internal/credential"
	"berth/internal/fault"
	"berth/internal/provider"
)

// version begins every path of a provider whose address nobody types.
const version = "/v1"

// A model's key can also read files, start training and so on. The Agent gets
// none of that: only calls that spend tokens, and these few that are free.
var (
	inference = []string{"/chat/completions", "/completions", "/responses", "/responses/compact", "/embeddings", "/messages"}
	free      = []string{"GET /models", "POST /messages/count_tokens"}
)

// protocolOf tells Anthropic's clients from OpenAI's.
func protocolOf(r *http.Request) provider.API {
	if r.Header.Get("Anthropic-Version") != "" || strings.HasSuffix(r.URL.Path, version+"/messages") {
		return provider.Messages
	}
	return provider.ChatCompletions
}

// keyOf is the placeholder of a request that comes in, and the real key of one that goes out.
func keyOf(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return r.Header.Get("X-Api-Key")
}

func isInference(r *http.Request) bool {
	return r.Method == http.MethodPost &&
		slices.ContainsFunc(inference, func(route string) bool { return strings.HasSuffix(path.Clean(r.URL.Path), route) })
}

// destination is the URL that r is forwarded to. Its scheme and host are always the source's.
func destination(r *http.Request, up credential.Upstream) (*url.URL, error) {
	to := *up.Base
	to.RawQuery = r.URL.RawQuery
	if up.Type == credential.Bearer {
		to.Path, to.RawPath = r.URL.Path, r.URL.RawPath
		return &to, nil
	}
	prefix := version
	if up.Type == credential.Compatible {
		prefix = up.Base.Path
	}
	route, beneath := strings.CutPrefix(r.URL.Path, prefix)
	served := r.Method == http.MethodPost && slices.Contains(inference, route) || slices.Contains(free, r.Method+" "+route)
	if !beneath || !served {
		return nil, fault.New(fault.NotFound, "Berth's Credential Gateway forwards only model calls and the list of models")
	}
	to.Path += route
	if to.RawPath != "" {
		to.RawPath += route
	}
	return &to, nil
}
