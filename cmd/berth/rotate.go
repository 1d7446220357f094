package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"berth/internal/installation"
)

type adminRotateKeyCommand struct{ dataFlags }

func (c adminRotateKeyCommand) Run(ctx context.Context) error {
	const current, next = installation.KeyVariable, installation.NewKeyVariable
	switch masterKey, newKey := os.Getenv(current), os.Getenv(next); {
	case masterKey == "" && newKey == "":
		return c.rotateFile(ctx)
	case masterKey == "":
		return fmt.Errorf("set %s to the present key as well, or unset %s to have Berth replace %s", current, next, installation.KeyFile)
	case newKey == "":
		return fmt.Errorf("the master key comes from %s, so set %s to the new one; “openssl rand -hex 32” makes one", current, next)
	default:
		return c.rotateVariable(ctx, masterKey, newKey)
	}
}

func (c adminRotateKeyCommand) rotateFile(ctx context.Context) error {
	if err := installation.RotateKeyFile(ctx, c.Data); err != nil {
		return err
	}
	_, err := fmt.Printf("The data now has the new key in %s. Back that file up.\n", filepath.Join(c.Data, installation.KeyFile))
	return err
}

func (c adminRotateKeyCommand) rotateVariable(ctx context.Context, masterKey, newKey string) error {
	already, err := installation.RotateKeyVariable(ctx, c.Data, masterKey, newKey)
	if err != nil {
		return err
	}
	when := "now"
	if already {
		when = "already"
	}
	_, err = fmt.Printf("The data %s has the key in %s. Set %s to it before you start Berth.\n", when, installation.NewKeyVariable, installation.KeyVariable)
	return err
}
