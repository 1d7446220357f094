package remote

import (
	"context"
	"strconv"
	"strings"

	"berth/internal/access"
	"berth/internal/client"
	"berth/internal/secret"
)

type secretCommands struct {
	Flags
	List   secretList   `cmd:"" aliases:"ls" help:"List Secrets."`
	Get    secretGet    `cmd:"" help:"Describe a Secret and what uses it. Nothing shows its value."`
	Create secretCreate `cmd:"" help:"Store standard input as a Secret."`
	Set    secretSet    `cmd:"" help:"Replace a Secret's value with standard input."`
	Rename secretRename `cmd:"" help:"Rename a Secret."`
	Delete secretDelete `cmd:"" help:"Delete a Secret that nothing uses."`
}

var secrets = collection[secret.Secret]{
	Kind:    client.Kind[secret.Secret]{Label: "Secret", Prefix: "sec", Identify: func(s secret.Secret) (string, string) { return s.ID, s.Name }},
	path:    "/secrets",
	columns: []string{"NAME", "UPDATED", "ID"},
	row:     func(s secret.Secret) []string { return []string{s.Name, ago(s.UpdatedAt), s.ID} },
}

// secretValue reads standard input, which is the only way in for a value. It is
// checked here too, because JSON would quietly replace bytes that are not text.
func (s *Session) secretValue(ctx context.Context, label string) (string, error) {
	typed, err := s.ReadHidden(ctx, label+" (hidden): ", 2*secret.MaxValueSize+len("\uFEFF"))
	if err != nil {
		return "", err
	}
	return secret.Clean("The "+label+" on standard input", string(typed))
}

// usesOf words what refers to the thing at path.
func (s *Session) usesOf(ctx context.Context, path string) (string, error) {
	uses, err := client.List[access.Use](ctx, s.API, path+"/uses", nil)
	var words []string
	for _, use := range uses {
		words = append(words, use.String())
	}
	return strings.Join(words, ", "), err
}

// SecretArg is the first argument of a command on one Secret.
type SecretArg struct {
	Secret string `arg:"" predictor:"secret" help:"Name or ID of the Secret."`
}

type secretList struct{ SearchFlag }

func (c secretList) Run(ctx context.Context, s *Session) error { return secrets.list(ctx, s, c.Search) }

type secretGet struct{ SecretArg }

func (c secretGet) Run(ctx context.Context, s *Session) error {
	found, path, err := secrets.find(ctx, s, c.Secret)
	if err != nil {
		return err
	}
	uses, err := s.usesOf(ctx, path)
	if err != nil {
		return err
	}
	return s.Show(found, func() {
		s.Fields("Name", found.Name, "ID", found.ID, "Generation", strconv.Itoa(found.Generation), "Updated", ago(found.UpdatedAt), "Used by", uses)
	})
}

type secretCreate struct {
	Name string `arg:"" help:"Name of the Secret."`
}

func (c secretCreate) Run(ctx context.Context, s *Session) error {
	value, err := s.secretValue(ctx, "value")
	if err != nil {
		return err
	}
	return secrets.create(ctx, s, secret.Input{Name: c.Name, Value: value})
}

type secretSet struct{ SecretArg }

func (c secretSet) Run(ctx context.Context, s *Session) error {
	return secrets.update(ctx, s, c.Secret, func(secret.Secret) (any, error) {
		value, err := s.secretValue(ctx, "value")
		return secret.Patch{Value: &value}, err
	})
}

type secretRename struct {
	SecretArg
	Name string `arg:"" help:"Its new name."`
}

func (c secretRename) Run(ctx context.Context, s *Session) error {
	return secrets.rename(ctx, s, c.Secret, c.Name)
}

type secretDelete struct {
	SecretArg
	ConsentFlag
}

func (c secretDelete) Run(ctx context.Context, s *Session) error {
	return secrets.remove(ctx, s, c.Secret, c.ConsentFlag)
}
