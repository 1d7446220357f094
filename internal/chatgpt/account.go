package chatgpt

import (
	"context"
	"errors"
	"net/http"

	"berth/internal/fault"
)

// Identify finds the account of a service account's token, as Codex does before
// it spends one.
func (c Client) Identify(ctx context.Context, token string) (Tokens, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.auth("/api/accounts/v1/user-auth-credential/whoami"), nil)
	if err != nil {
		return Tokens{}, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	var account struct {
		ID string `json:"chatgpt_account_id"`
	}
	err = c.send(request, &account)
	if refused, ok := errors.AsType[*refusedError](err); ok && (refused.status == http.StatusUnauthorized || refused.status == http.StatusForbidden) {
		return Tokens{}, fault.Invalid("", "ChatGPT rejected this token. Check it, or have a new one issued")
	} else if err != nil {
		return Tokens{}, unavailable(err)
	}
	return Tokens{Access: token, AccountID: account.ID}, nil
}
