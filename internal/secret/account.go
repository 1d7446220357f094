package secret

import (
	"context"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/fault"
)

// AccountKind is the kind of a [Ref] to an issued account.
const AccountKind = "service_account"

// An issued account is a Secret that an administrator has marked as the token of
// a service account. It is shared, replaced and deleted like any other Secret.

// IssueAccount stores a service account's token under the account's name.
func (s *Service) IssueAccount(ctx context.Context, actor access.Actor, namespaceID string, in Input) (issued Secret, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		if err := s.Access.Require(ctx, actor, access.Administer, access.Namespace(namespaceID)); err != nil {
			return err
		}
		if issued, err = s.Create(ctx, actor, namespaceID, in); err != nil {
			return err
		}
		issued.Ref.Kind = AccountKind
		return s.DB.Exec(ctx, `INSERT INTO issued_accounts (secret_id) VALUES (?)`, issued.ID)
	})
	return issued, err
}

// Accounts returns, by name, the issued accounts that actor may use.
func (s *Service) Accounts(ctx context.Context, actor access.Actor, namespaceID string, r db.Range) (db.Page[Secret], error) {
	usable, err := s.usable(ctx, actor, namespaceID)
	if err != nil {
		return db.Page[Secret]{}, err
	}
	page, err := s.list(ctx, actor, namespaceID, `(SELECT token.* FROM issued_accounts CROSS JOIN `+usable+` AS token ON id = secret_id)`, "", r)
	for i := range page.Items {
		page.Items[i].Ref.Kind = AccountKind
	}
	return page, err
}

// RequireUsableAccount is [Service.RequireUsable] for an issued account.
func (s *Service) RequireUsableAccount(ctx context.Context, actor access.Actor, namespaceID, path string, ref Ref) error {
	if err := s.RequireUsable(ctx, actor, namespaceID, path, RefTo(ref.NamespaceID, ref.ID)); err != nil {
		return err
	}
	_, err := db.Get(ctx, s.DB, fault.Invalid(path, "That Secret is not an issued account. Choose one from the list"), db.Column[bool],
		`SELECT 1 FROM issued_accounts WHERE secret_id = ?`, ref.ID)
	return err
}
