package agents

import (
	"berth/internal/agent"
	"berth/internal/credential"
	"berth/internal/draft"
	"berth/internal/secret"
)

// Credential is how an Agent proves itself to its provider.
type Credential struct {
	Auth *agent.HarnessAuth
	// Secret or Source is what Auth is bound to, if the viewer may read that.
	Secret secret.Secret
	Source credential.Source
}

// method names it as the form does.
func (c Credential) method() string {
	switch {
	case c.Auth == nil:
		return draft.NoKey.Label()
	case c.Auth.IsIssued():
		return draft.IssuedAccount.Label()
	case c.Source.Type == credential.ChatGPT:
		return draft.ChatGPT.Label()
	case c.Auth.Is(agent.MethodSource):
		return "Credential Source"
	}
	return draft.Method(c.Auth.Method).Label()
}

func (c Credential) isBound() bool { return c.Auth.SecretID() != "" || c.Auth.Is(agent.MethodSource) }

func (c Credential) same(other Credential) bool {
	return c.method() == other.method() &&
		c.Auth.SecretID() == other.Auth.SecretID() && c.Auth.CredentialSourceID() == other.Auth.CredentialSourceID()
}

// custody says whether the Agent holds the key, and what follows from that.
func (c Credential) custody() (answer, consequence string) {
	switch {
	case c.Auth == nil:
		return "No", "It calls its model without one."
	case c.Auth.Is(agent.MethodSource):
		return "No", "It has a placeholder, and Berth adds the key to each call. A replaced key is used at once, with no redeploy."
	case c.Auth.Is(agent.MethodOperator):
		return "Yes", "It is given the key that the server's operator has set for its provider."
	}
	return "Yes", "It is given the Secret's value when it starts. A replaced value needs a redeploy."
}
