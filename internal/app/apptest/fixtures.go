package apptest

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/iam"
	"berth/internal/naming"
	"berth/internal/provider"
	"berth/internal/secret"
)

// Actor makes an identity that holds one Role.
func (b *Berth) Actor(name string, role access.Role, scope access.Resource) access.Actor {
	b.tb.Helper()
	actor := b.Nobody(name)
	require.NoError(b.tb, b.Access.Bind(b.tb.Context(), actor.ID, role, scope))
	return actor
}

// Nobody makes an identity that holds no Role.
func (b *Berth) Nobody(name string) access.Actor {
	b.tb.Helper()
	actor, err := b.Access.AddPrincipal(b.tb.Context(), access.Person, "", name)
	require.NoError(b.tb, err)
	return actor
}

// Holder makes an identity that holds exactly the given permissions, each written
// like "read agent", through a custom Role.
func (b *Berth) Holder(scope access.Resource, permissions ...string) access.Actor {
	b.tb.Helper()
	role, err := b.IAM.CreateRole(b.tb.Context(), b.Admin, access.Home(scope.NamespaceID), iam.RoleInput{Permissions: Permissions(permissions...)})
	require.NoError(b.tb, err)
	return b.Actor("Holder of "+role.Name, role.ID, scope)
}

// Permissions reads a list of permissions, each written like "read agent".
func Permissions(written ...string) (permissions access.Permissions) {
	for _, words := range written {
		action, kind, _ := strings.Cut(words, " ")
		permissions = append(permissions, access.Permission{Action: access.Action(action), Kind: access.Kind(kind)})
	}
	return permissions
}

// Enroll gives an identity the account of a person who has signed in, with its
// name as the email. Until someone has one, the Installation is unclaimed.
func (b *Berth) Enroll(actor access.Actor) access.Actor {
	b.tb.Helper()
	b.Exec(`
		INSERT INTO people (id, email_key, created_at, signed_in_at)
		VALUES (?1, iif(instr(?2, '@'), ?2, ?1), ?3, ?3) ON CONFLICT (id) DO NOTHING`, actor.ID, naming.Key(actor.Name), time.Now())
	return actor
}

// Secret stores a Secret in the default Namespace.
func (b *Berth) Secret(name, value string) secret.Secret {
	b.tb.Helper()
	created, err := b.Secrets.Create(b.tb.Context(), b.Admin, b.Namespace, secret.Input{Name: name, Value: value})
	require.NoError(b.tb, err)
	return created
}

// KeyFrom uses a Secret as the model key.
func KeyFrom(namespaceID, secretID string) *agent.HarnessAuth {
	return &agent.HarnessAuth{Method: agent.MethodAPIKey, Source: new(secret.RefTo(namespaceID, secretID))}
}

// OpenAIModel is a model that is both in the form's list and on the stand-in.
func OpenAIModel() string { return provider.OpenAI.Models()[0].ID }

// Values is the least that a Configuration needs to deploy.
func Values() json.RawMessage {
	return fmt.Appendf(nil, `{"agents":{"defaults":{"model":"openai/%s"}}}`, OpenAIModel())
}

// Configuration stores a Configuration in the default Namespace.
func (b *Berth) Configuration(values json.RawMessage, secretIDs map[string]string) configuration.Configuration {
	b.tb.Helper()
	created, err := b.Configurations.Create(b.tb.Context(), b.Admin, b.Namespace, configuration.Input{
		Kind: configuration.KindAgent, Values: values, SecretBindings: configuration.BindSecrets(b.Namespace, secretIDs),
	})
	require.NoError(b.tb, err)
	return created
}

// Agent saves an Agent that will deploy, with a Configuration and a key of its own.
func (b *Berth) Agent(name string) agent.Agent {
	b.tb.Helper()
	created, err := b.Agents.Create(b.tb.Context(), b.Admin, b.Namespace, agent.Input{
		Name:            name,
		ConfigurationID: b.Configuration(Values(), nil).ID,
		Options:         agent.Options{HarnessAuth: KeyFrom(b.Namespace, b.Secret("Key of "+name, Key).ID)},
	})
	require.NoError(b.tb, err)
	return created
}

// SetBrowserChat saves whether an Agent asks for browser chat.
func (b *Berth) SetBrowserChat(agentID string, on bool) {
	b.tb.Helper()
	_, err := b.Agents.Update(b.tb.Context(), b.Admin, b.Namespace, agentID, agent.Patch{NativeAdmin: &on})
	require.NoError(b.tb, err)
}

// RunningAgent is [Berth.Agent], deployed.
func (b *Berth) RunningAgent(name string) agent.Agent {
	b.tb.Helper()
	id := b.Agent(name).ID
	require.Nil(b.tb, b.Deploy(id).Error)
	return b.AwaitStatus(id, agent.Running)
}
