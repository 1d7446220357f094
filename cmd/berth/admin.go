package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"time"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/installation"
	"berth/web/console"
)

type adminKeyCommand struct {
	dataFlags
	Name      string        `default:"Administrator key" help:"What the key is called in lists and audit records."`
	ExpiresIn time.Duration `placeholder:"DURATION" help:"How long the key works, such as 720h. By default it never expires."`
}

func (c adminKeyCommand) Run(ctx context.Context, log *slog.Logger) error {
	return c.printFromAccounts(ctx, log, func(_ *installation.Installation, accounts *account.Service) (string, error) {
		in := account.KeyInput{Name: c.Name}
		if c.ExpiresIn != 0 {
			in.ExpiresIn = new(int64(math.Ceil(c.ExpiresIn.Seconds())))
		}
		issued, err := accounts.IssueAdminKey(ctx, in)
		return issued.Value, err
	})
}

type adminLinkCommand struct {
	dataFlags
	Email     string `placeholder:"EMAIL" help:"Which administrator the link is for. The default is the first."`
	PublicURL string `placeholder:"URL" help:"Where people open Berth. The default is where it last served."`
}

func (c adminLinkCommand) Run(ctx context.Context, log *slog.Logger) error {
	return c.printFromAccounts(ctx, log, func(in *installation.Installation, accounts *account.Service) (string, error) {
		publicURL, err := parsePublicURL(cmp.Or(c.PublicURL, in.PublicURL, "http://"+defaultListen))
		if err != nil {
			return "", err
		}
		token, err := accounts.IssueLink(ctx, c.Email)
		return publicURL.String() + console.WelcomePath(token), err
	})
}

// printFromAccounts prints what issue returns, alone on standard output.
func (f dataFlags) printFromAccounts(ctx context.Context, log *slog.Logger, issue func(*installation.Installation, *account.Service) (string, error)) error {
	in, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	if in.IsNew {
		log.WarnContext(ctx, "set up a new Installation; if you meant an existing one, pass its directory with --data", "data", in.Dir)
	}
	issued, err := issue(in, &account.Service{DB: in.DB, Access: access.New(in.DB, log)})
	if err != nil {
		return err
	}
	_, err = fmt.Println(issued)
	return err
}
