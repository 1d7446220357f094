package chatgpt

import (
	"context"
	"net/http"
	"strings"
	"unicode"

	"berth/internal/fault"
)

// Identify finds the account of a service account's token, as Codex does before
// it spends one.
func (c Client) Identify(ctx context.Context, token string) (Tokens, error) {
	account, err := c.whoami(ctx, token)
	switch {
	case isRejection(err):
		return Tokens{}, rejected()
	case err != nil:
		return Tokens{}, unavailable(err)
	}
	return account, nil
}

func (c Client) whoami(ctx context.Context, token string) (Tokens, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if strings.ContainsFunc(token, unicode.IsControl) {
		// No header can carry it, so no account has it.
		return Tokens{}, &refusedError{status: http.StatusUnauthorized}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.auth("/api/accounts/v1/user-auth-credential/whoami"), nil)
	if err != nil {
		return Tokens{}, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	var account struct {
		ID      string `json:"chatgpt_account_id"`
		FedRAMP bool   `json:"chatgpt_account_is_fedramp"`
	}
	err = c.send(request, &account)
	return Tokens{Access: token, AccountID: account.ID, FedRAMP: account.FedRAMP}, err
}

func isRejection(err error) bool {
	return hasStatus(err, http.StatusUnauthorized) || hasStatus(err, http.StatusForbidden)
}

func rejected() error {
	return fault.Invalid("", "ChatGPT rejected this token. Check it, or have a new one issued")
}
