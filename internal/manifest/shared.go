package manifest

import (
	"context"

	"berth/internal/access"
	"berth/internal/credential"
	"berth/internal/fault"
	"berth/internal/mcpserver"
	"berth/internal/repository"
)

// The documents in this file are for what Agents share. Each names one Secret at most.

const secretPath = "/secret"

// Source is a Credential Source.
type Source struct {
	Header
	Type    credential.Type `json:"type"`
	BaseURL string          `json:"baseUrl,omitempty"`
	Secret  string          `json:"secret,omitempty"`
}

func (d *Source) read(ctx context.Context, in *scope, id string) error {
	source, err := in.Agents.Sources.Get(ctx, in.actor, in.namespaceID, id)
	if err != nil {
		return err
	}
	d.Name, d.Type, d.BaseURL = source.Name, source.Type, source.Config.BaseURL
	d.Secret, err = in.nameOf(ctx, access.KindSecret, source.SecretID())
	return err
}

func (d *Source) write(ctx context.Context, in *scope, id string) error {
	key, err := in.secretNamed(ctx, secretPath, d.Secret)
	if err != nil {
		return err
	}
	wanted := credential.Input{Name: d.Name, Type: d.Type, Config: credential.Config{BaseURL: d.BaseURL}}
	if key != nil {
		wanted.Secrets = d.Type.Holding(*key)
	}
	if id == "" {
		_, err = in.Agents.Sources.Create(ctx, in.actor, in.namespaceID, wanted)
	} else {
		err = updateSource(ctx, in, id, wanted)
	}
	return moved(err, credential.AddressPath, "/baseUrl", credential.SecretsPath, secretPath)
}

func updateSource(ctx context.Context, in *scope, id string, wanted credential.Input) error {
	now, err := in.Agents.Sources.Get(ctx, in.actor, in.namespaceID, id)
	patch := credential.Patch{Name: &wanted.Name}
	switch {
	case err != nil:
		return err
	case now.Type != wanted.Type:
		return fault.At(fault.ResourceConflict, "/type", "“%s” is of the type %s, and a type cannot change. Give the new Credential Source another name", now.Name, now.Type)
	case wanted.Secrets != nil:
		patch.Config, patch.Secrets = &wanted.Config, wanted.Secrets
	case now.Type != credential.ChatGPT:
		return fault.Invalid(secretPath, "Add “secret”, with the name of the Secret that holds the key")
	}
	_, err = in.Agents.Sources.Update(ctx, in.actor, in.namespaceID, id, patch)
	return err
}

// Server is an MCP server.
type Server struct {
	Header
	Description string `json:"description,omitempty"`
	URL         string `json:"url"`
	Secret      string `json:"secret,omitempty"`
}

func (d *Server) read(ctx context.Context, in *scope, id string) error {
	server, err := in.Agents.Servers.Get(ctx, in.actor, in.namespaceID, id)
	if err != nil {
		return err
	}
	d.Name, d.Description, d.URL = server.Name, server.Description, server.URL
	d.Secret, err = in.nameOf(ctx, access.KindSecret, server.SecretID)
	return err
}

func (d *Server) write(ctx context.Context, in *scope, id string) error {
	token, err := in.secretNamed(ctx, secretPath, d.Secret)
	switch servers := in.Agents.Servers; {
	case err != nil:
	case id == "":
		_, err = servers.Create(ctx, in.actor, in.namespaceID, mcpserver.Input{Name: d.Name, Description: d.Description, URL: d.URL, SecretRef: token})
	default:
		_, err = servers.Update(ctx, in.actor, in.namespaceID, id, mcpserver.Patch{Name: &d.Name, Description: &d.Description, URL: &d.URL, SecretRef: &token})
	}
	return moved(err, mcpserver.SecretPath, secretPath)
}

// Repository is a registered repository.
type Repository struct {
	Header
	Description     string               `json:"description,omitempty"`
	URL             string               `json:"url"`
	AllowedProfiles []repository.Profile `json:"allowedProfiles"`
	Secret          string               `json:"secret,omitempty"`
	Username        string               `json:"username,omitempty"`
	SetupScript     string               `json:"setupScript,omitempty"`
	RunScript       string               `json:"runScript,omitempty"`
}

func (d *Repository) read(ctx context.Context, in *scope, id string) error {
	r, err := in.Agents.Repositories.Get(ctx, in.actor, in.namespaceID, id)
	if err != nil {
		return err
	}
	d.Name, d.Description, d.URL, d.AllowedProfiles = r.Ref, r.Description, r.URL, r.AllowedProfiles
	d.Username, d.SetupScript, d.RunScript = r.Username, r.SetupScript, r.RunScript
	d.Secret, err = in.nameOf(ctx, access.KindSecret, r.SecretID())
	return err
}

func (d *Repository) write(ctx context.Context, in *scope, id string) error {
	token, err := in.secretNamed(ctx, secretPath, d.Secret)
	switch repositories := in.Agents.Repositories; {
	case err != nil:
	case id == "":
		_, err = repositories.Create(ctx, in.actor, in.namespaceID, repository.Input{Ref: d.Name, Settings: repository.Settings{
			URL: d.URL, AllowedProfiles: d.AllowedProfiles, SecretRef: token, Username: d.Username,
			Description: d.Description, SetupScript: d.SetupScript, RunScript: d.RunScript,
		}})
	default:
		_, err = repositories.Update(ctx, in.actor, in.namespaceID, id, repository.Patch{
			URL: &d.URL, AllowedProfiles: &d.AllowedProfiles, SecretRef: &token, Username: &d.Username,
			Description: &d.Description, SetupScript: &d.SetupScript, RunScript: &d.RunScript,
		})
	}
	return moved(err, repository.SecretPath, secretPath, "/ref", "/name")
}
