// Package app wires Berth's capabilities together and runs their background
// work. It has no rules of its own, and no capability knows of it.
package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/agent"
	"berth/internal/attention"
	"berth/internal/audit/trail"
	"berth/internal/browserchat"
	"berth/internal/capability"
	"berth/internal/catalog"
	"berth/internal/chat"
	"berth/internal/chatgpt"
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/connection"
	"berth/internal/creation"
	"berth/internal/credential"
	"berth/internal/deletion"
	"berth/internal/deployment"
	"berth/internal/fleet"
	"berth/internal/gateway"
	"berth/internal/gitproxy"
	"berth/internal/harness"
	"berth/internal/iam"
	"berth/internal/idempotency"
	"berth/internal/importing"
	"berth/internal/installation"
	"berth/internal/jobs"
	"berth/internal/legacy"
	"berth/internal/live"
	"berth/internal/manager"
	"berth/internal/manager/policy"
	"berth/internal/manifest"
	"berth/internal/mcpserver"
	"berth/internal/namespace"
	"berth/internal/preset"
	"berth/internal/provider"
	"berth/internal/provisioning"
	"berth/internal/repository"
	"berth/internal/secret"
	"berth/internal/slack"
	"berth/internal/sso"
	"berth/internal/usage"
	"berth/internal/webhook"
	"berth/internal/workspace/editor"
	"berth/internal/worktree"
)

// Parts are the things outside Berth that it works with.
type Parts struct {
	Installation *installation.Installation
	// Harness is OpenClaw. FrontedCodex is Codex behind an OpenClaw gateway.
	Harness             harness.Harness
	Codex, FrontedCodex harness.Runtime
	PluginPolicies      harness.PluginPolicies
	Driver              compute.Driver
	// Changes is the hub that Driver reports to.
	Changes   *live.Hub
	Providers *provider.Client
	ChatGPT   chatgpt.Client
	SlackURL  string
	Log       *slog.Logger
	// AgentHost is the name by which Agents reach Berth, if that is not its public one.
	AgentHost string
	// SSO is nil unless people can sign in with an OpenID provider.
	SSO *sso.Client
	// BrowserOrigin is nil unless the Installation has browser chat.
	BrowserOrigin func(agentID string) string
	// EntryLinks says where the console deals with what needs attention.
	EntryLinks func(attention.Entry) string
	// RequiresRepository refuses a new Agent that has no repository.
	RequiresRepository bool

	Limits Limits

	// OpenClawHome is the directory of an OpenClaw that is run by hand, if there is one.
	OpenClawHome string
	// TrashRetention defaults to [deletion.TrashRetention].
	TrashRetention time.Duration
	// SurveyInterval is how often Berth looks for what needs attention. It defaults to 2 seconds.
	SurveyInterval time.Duration

	// The timeouts default to 5 minutes, 20 seconds and 1 second.
	ReadyTimeout     time.Duration
	PreflightTimeout time.Duration
	LookTimeout      time.Duration
}

// Limits are the server's settings. Each that is zero has its default.
type Limits struct {
	// RunningAgents is per Namespace, and Worktrees and Sessions are per Agent.
	RunningAgents, Worktrees, Sessions int
	// Starting is how many runtimes start at once. The default is one for each core, and at least two.
	Starting int
}

// App is every operation, ready for the console and the API to call.
type App struct {
	Parts
	Access         *access.Control
	IAM            *iam.Service
	Trail          *trail.Service
	Accounts       *account.Service
	Namespaces     *namespace.Service
	Secrets        *secret.Service
	Configurations *configuration.Service
	Connections    *connection.Service
	Sources        *credential.Service
	Servers        *mcpserver.Service
	Repositories   *repository.Service
	Catalog        *catalog.Service
	Presets        *preset.Service
	Slack          *slack.Directory
	Usage          *usage.Service
	Gateway        *gateway.Gateway
	GitProxy       *gitproxy.Proxy
	Capabilities   *capability.Service
	Agents         *agent.Service
	Creations      *creation.Service
	Deployments    *deployment.Service
	Deletions      *deletion.Service
	Fleet          *fleet.Service
	Legacy         *legacy.Service
	Imports        *importing.Service
	Provisionings  *provisioning.Service
	Files          *editor.Service
	Manifests      *manifest.Service
	Chats          *chat.Service
	Worktrees      *worktree.Service
	Manager        *manager.Service
	BrowserChats   *browserchat.Service
	Attention      *attention.Service
	Webhooks       *webhook.Service
	Idempotency    *idempotency.Keys

	jobs           *jobs.Queue
	background     sync.WaitGroup
	stopBackground context.CancelFunc
}

// New connects the capabilities. Nothing runs until Start.
func New(ctx context.Context, p Parts) (*App, error) {
	database, sealer := p.Installation.DB, p.Installation.Sealer
	queue, err := jobs.New(ctx, database, p.Log)
	if err != nil {
		return nil, err
	}
	a := &App{Parts: p, Access: access.New(database, p.Log), jobs: queue}
	a.IAM = &iam.Service{DB: database, Access: a.Access}
	a.Trail = &trail.Service{DB: database, Access: a.Access}
	a.Accounts = &account.Service{DB: database, Access: a.Access, IAM: a.IAM}
	a.Namespaces = &namespace.Service{DB: database, Access: a.Access}
	a.Idempotency = &idempotency.Keys{DB: database, Sealer: sealer}
	a.Secrets = &secret.Service{DB: database, Access: a.Access, Sealer: sealer}
	a.Configurations = &configuration.Service{DB: database, Access: a.Access, Secrets: a.Secrets, Harness: p.Harness}
	a.Connections = &connection.Service{Access: a.Access, Secrets: a.Secrets, Providers: p.Providers}
	a.Sources = &credential.Service{DB: database, Access: a.Access, Sealer: sealer, Secrets: a.Secrets, Connections: a.Connections, ChatGPT: p.ChatGPT}
	a.Servers = &mcpserver.Service{DB: database, Access: a.Access, Secrets: a.Secrets, Connections: a.Connections}
	a.Repositories = &repository.Service{DB: database, Access: a.Access, Secrets: a.Secrets, Connections: a.Connections}
	a.Catalog = &catalog.Service{Access: a.Access, Secrets: a.Secrets, Servers: a.Servers, OpenClaw: p.Harness, ChatGPT: p.ChatGPT}
	a.Slack = &slack.Directory{Access: a.Access, Secrets: a.Secrets, URL: p.SlackURL}
	a.Usage = &usage.Service{DB: database, Access: a.Access, Log: p.Log}
	a.Gateway = &gateway.Gateway{DB: database, Sources: a.Sources, Usage: a.Usage, Log: p.Log}
	a.Capabilities = &capability.Service{
		InstallationID: p.Installation.ID, InstallationName: p.Installation.Name,
		Access: a.Access, Secrets: a.Secrets, Driver: p.Driver, Harness: p.Harness,
		HasBrowserChat: p.BrowserOrigin != nil, RequiresRepository: p.RequiresRepository, PluginPolicies: p.PluginPolicies,
	}
	a.Agents = &agent.Service{
		DB: database, Access: a.Access, Sealer: sealer, Driver: p.Driver, Changes: p.Changes,
		HasBrowserChat: p.BrowserOrigin != nil, RequiresRepository: p.RequiresRepository, PluginPolicies: p.PluginPolicies,
		Secrets: a.Secrets, Sources: a.Sources, Servers: a.Servers, Repositories: a.Repositories,
		Configurations: a.Configurations, Connections: a.Connections,
	}
	a.GitProxy = &gitproxy.Proxy{DB: database, Access: a.Access, Agents: a.Agents, Repositories: a.Repositories, Log: p.Log}
	a.Presets = &preset.Service{DB: database, Access: a.Access, Agents: a.Agents, Configurations: a.Configurations}
	a.Deployments = &deployment.Service{
		DB: database, Access: a.Access, Sealer: sealer, Jobs: queue, Log: p.Log,
		Agents: a.Agents, Configurations: a.Configurations, Secrets: a.Secrets, Connections: a.Connections,
		Providers: p.Providers, Gateway: a.Gateway, Driver: p.Driver, ReadyTimeout: cmp.Or(p.ReadyTimeout, 5*time.Minute),
		Runtimes:     deployment.Runtimes{OpenClaw: p.Harness, Codex: p.Codex, FrontedCodex: p.FrontedCodex, BrowserOrigin: p.BrowserOrigin},
		RunningLimit: cmp.Or(p.Limits.RunningAgents, deployment.DefaultRunningLimit),
	}
	a.Agents.Releases = a.Deployments.Releases()
	a.Chats = &chat.Service{DB: database, Log: p.Log, Agents: a.Agents, Deployments: a.Deployments}
	a.Files = &editor.Service{DB: database, Agents: a.Agents, Deployments: a.Deployments, Secrets: a.Secrets, Driver: p.Driver}
	a.Worktrees = &worktree.Service{
		DB: database, Access: a.Access, Jobs: queue, Log: p.Log, Driver: p.Driver,
		Agents: a.Agents, Repositories: a.Repositories, Deployments: a.Deployments, Files: a.Files, Chats: a.Chats,
		MaxPerAgent: cmp.Or(p.Limits.Worktrees, worktree.MaxPerAgent), MaxSessions: cmp.Or(p.Limits.Sessions, worktree.MaxSessions),
	}
	a.Fleet = &fleet.Service{DB: database, Access: a.Access, Jobs: queue, IAM: a.IAM, Agents: a.Agents, Deployments: a.Deployments, Worktrees: a.Worktrees}
	a.Legacy = &legacy.Service{Access: a.Access, Dir: p.OpenClawHome}
	a.Imports = &importing.Service{
		DB: database, Access: a.Access, Sealer: sealer,
		Secrets: a.Secrets, Sources: a.Sources, Configurations: a.Configurations, Connections: a.Connections, Agents: a.Agents,
	}
	a.Deletions = &deletion.Service{
		DB: database, Access: a.Access, Jobs: queue, Log: p.Log, Driver: p.Driver,
		Agents: a.Agents, Configurations: a.Configurations, Deployments: a.Deployments, Worktrees: a.Worktrees, Legacy: a.Legacy,
		Retention: cmp.Or(p.TrashRetention, deletion.TrashRetention), LookTimeout: cmp.Or(p.LookTimeout, time.Second),
	}
	a.Namespaces.EmptyTrash = a.Deletions.EmptyTrash
	a.Provisionings = &provisioning.Service{
		DB: database, Access: a.Access, Sealer: sealer, Jobs: queue, Log: p.Log,
		Configurations: a.Configurations, Agents: a.Agents, Deployments: a.Deployments, Deletions: a.Deletions,
	}
	a.Manager = &manager.Service{
		DB: database, Access: a.Access, Log: p.Log, ApprovalLimit: policy.ApprovalLimit,
		Agents: a.Agents, Files: a.Files, Worktrees: a.Worktrees, Deletions: a.Deletions,
	}
	a.Attention = &attention.Service{
		DB: database, Access: a.Access, Log: p.Log, LinkTo: p.EntryLinks,
		Agents: a.Agents, Usage: a.Usage, Chats: a.Chats, Manager: a.Manager, Deletions: a.Deletions,
	}
	a.Webhooks = &webhook.Service{DB: database, Access: a.Access, Sealer: sealer, Jobs: queue, Log: p.Log, Connections: a.Connections}
	a.Manifests = &manifest.Service{DB: database, Access: a.Access, Agents: a.Agents, Deployments: a.Deployments, Files: a.Files, Usage: a.Usage}
	a.Creations = &creation.Service{
		DB: database, Access: a.Access, Sealer: sealer, PreflightTimeout: cmp.Or(p.PreflightTimeout, 20*time.Second),
		Secrets: a.Secrets, Sources: a.Sources, Configurations: a.Configurations, Connections: a.Connections,
		Agents: a.Agents, Deployments: a.Deployments, Deletions: a.Deletions, Provisionings: a.Provisionings,
		Catalog: a.Catalog, GitProxy: a.GitProxy, Presets: a.Presets, Slack: a.Slack, Workspaces: a.Files, Reads: a.Capabilities, Log: p.Log,
	}
	a.Provisionings.Register(a.Creations.Provisioned)
	a.BrowserChats = &browserchat.Service{
		Access: a.Access, Accounts: a.Accounts, Agents: a.Agents, Deployments: a.Deployments,
		Sealer: sealer, Changes: p.Changes, Enabled: p.BrowserOrigin != nil,
	}
	return a, nil
}

// Tidy removes whatever has expired.
func (a *App) Tidy(ctx context.Context) error {
	return errors.Join(
		a.Accounts.Expire(ctx), a.Idempotency.Expire(ctx), a.Sources.Expire(ctx), a.Fleet.Expire(ctx),
		a.Creations.Expire(ctx), a.Provisionings.Expire(ctx), a.Deletions.Expire(ctx),
	)
}
