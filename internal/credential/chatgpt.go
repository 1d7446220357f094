package credential

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"berth/internal/chatgpt"
	"berth/internal/db"
	"berth/internal/fault"
)

// refreshAhead lets a long call finish on the token that it began with.
const refreshAhead = 5 * time.Minute

func (s *Service) openChatGPT(ctx context.Context, source Source) (up Upstream, err error) {
	tokens, err := s.storedTokens(ctx, source)
	if err == nil && time.Until(tokens.ExpiresAt) < refreshAhead {
		// While the sign-in service is down, a token that still works will do.
		if renewed, failure := s.renew(ctx, source, tokens); failure == nil || errors.Is(failure, chatgpt.ErrSignedOut) || time.Now().After(tokens.ExpiresAt) {
			tokens, err = renewed, failure
		}
	}
	if err != nil {
		return up, err
	}
	up = Upstream{Type: ChatGPT, Header: http.Header{}, Transport: renewing{s, source, tokens}}
	tokens.Authorize(up.Header)
	up.Base, err = url.Parse(s.ChatGPT.Backend())
	return up, err
}

func (s *Service) storedTokens(ctx context.Context, source Source) (tokens chatgpt.Tokens, err error) {
	sealed, err := db.Get(ctx, s.DB, signedOut(source), db.Column[[]byte],
		`SELECT sealed_tokens FROM credential_sources WHERE id = ? AND state = 'ready'`, source.ID)
	if err != nil {
		return tokens, err
	}
	err = s.Sealer.OpenJSON(source.ID, sealed, &tokens)
	return tokens, err
}

// renew returns the tokens that come after stale. A refresh token works once, so
// of the requests that find the same ones stale, only the first refreshes.
func (s *Service) renew(ctx context.Context, source Source, stale chatgpt.Tokens) (chatgpt.Tokens, error) {
	unlock, err := s.refreshes.Lock(ctx, source.ID)
	if err != nil {
		return stale, err
	}
	defer unlock()
	ctx = context.WithoutCancel(ctx)
	tokens, err := s.storedTokens(ctx, source)
	if err != nil || tokens.Access != stale.Access {
		return tokens, err
	}
	tokens, err = s.ChatGPT.Refresh(ctx, tokens)
	if errors.Is(err, chatgpt.ErrSignedOut) {
		return tokens, fault.Join(signedOut(source), s.DB.Exec(ctx, `UPDATE credential_sources SET state = ? WHERE id = ?`, SignedOut, source.ID))
	}
	if err != nil {
		return tokens, err
	}
	sealed, err := s.Sealer.SealJSON(source.ID, tokens)
	if err != nil {
		return tokens, err
	}
	return tokens, s.DB.Exec(ctx, `UPDATE credential_sources SET sealed_tokens = ? WHERE id = ?`, sealed, source.ID)
}

func signedOut(source Source) error {
	return fault.Invalid("", "The sign-in “%s” has ended. Sign in to ChatGPT again, and give the Agent the new Credential Source", source.Name).
		Because(chatgpt.ErrSignedOut)
}

// renewing sends a request again with new tokens if ChatGPT has ended the old ones early.
type renewing struct {
	service *Service
	source  Source
	tokens  chatgpt.Tokens
}

func (t renewing) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusUnauthorized || r.Body != nil && r.GetBody == nil {
		return response, err
	}
	response.Body.Close()
	tokens, err := t.service.renew(r.Context(), t.source, t.tokens)
	if err != nil {
		return nil, err
	}
	again := r.Clone(r.Context())
	tokens.Authorize(again.Header)
	if r.GetBody != nil {
		if again.Body, err = r.GetBody(); err != nil {
			return nil, err
		}
	}
	return http.DefaultTransport.RoundTrip(again)
}
