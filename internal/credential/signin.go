package credential

import (
	"context"
	"errors"
	"time"

	"berth/internal/access"
	"berth/internal/chatgpt"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

// signInKept is how long after its code expires a sign-in's outcome can be read.
const signInKept = 24 * time.Hour

// SignInState is how far a sign-in has come.
type SignInState string

// The states of a sign-in. All but the first are final.
const (
	SignInPending SignInState = "pending"
	SignInDone    SignInState = "done"
	SignInExpired SignInState = "expired"
	SignInFailed  SignInState = "failed"
)

// SignIn is one person's attempt to sign in to ChatGPT, by entering UserCode at URL.
type SignIn struct {
	ID        string      `json:"id"`
	UserCode  string      `json:"userCode"`
	URL       string      `json:"url"`
	ExpiresAt time.Time   `json:"expiresAt"`
	State     SignInState `json:"state" enum:"pending,done,expired,failed"`
	// Reason says why it expired or failed.
	Reason   string `json:"reason,omitempty"`
	SourceID string `json:"sourceId,omitempty"`
	Email    string `json:"email,omitempty"`
}

// attempt is a sign-in as it is stored.
type attempt struct {
	SignIn   SignIn
	DeviceID string
	Interval int64 // In nanoseconds.
	NextPoll time.Time
}

var errNoSignIn error = fault.New(fault.NotFound, "There is no such sign-in. Sign in again to get a new code")

// BeginSignIn gets a code from ChatGPT, for someone who may create Agents.
func (s *Service) BeginSignIn(ctx context.Context, actor access.Actor, namespaceID string) (SignIn, error) {
	if err := s.requireSigner(ctx, actor, namespaceID); err != nil {
		return SignIn{}, err
	}
	begun, err := s.ChatGPT.Begin(ctx)
	if err != nil {
		return SignIn{}, err
	}
	in := SignIn{ID: naming.NewID("sgn"), UserCode: begun.UserCode, URL: begun.URL, ExpiresAt: begun.ExpiresAt.UTC(), State: SignInPending}
	sealed, err := s.Sealer.SealJSON(in.ID, attempt{SignIn: in, DeviceID: begun.ID, Interval: int64(begun.Interval)})
	if err != nil {
		return SignIn{}, err
	}
	return in, s.DB.Exec(ctx, `INSERT INTO chatgpt_sign_ins (id, namespace_id, author_id, expires_at, sealed_attempt) VALUES (?, ?, ?, ?, ?)`,
		in.ID, namespaceID, actor.ID, in.ExpiresAt, sealed)
}

// PollSignIn returns actor's own sign-in, after asking ChatGPT if that is due.
// Approval makes a source that actor owns. If ChatGPT does not answer, the error
// comes with the sign-in, which is still pending.
func (s *Service) PollSignIn(ctx context.Context, actor access.Actor, namespaceID, id string) (SignIn, error) {
	a, unlock, err := s.holdSignIn(ctx, actor, namespaceID, id)
	if err != nil {
		return SignIn{}, err
	}
	defer unlock()
	if a.SignIn.State != SignInPending || time.Now().Before(a.NextPoll) {
		return a.SignIn, nil
	}
	// The tokens are given once, so a browser that leaves must not lose them.
	ctx = context.WithoutCancel(ctx)
	tokens, err := s.ChatGPT.Poll(ctx, chatgpt.Attempt{ID: a.DeviceID, UserCode: a.SignIn.UserCode, ExpiresAt: a.SignIn.ExpiresAt})
	a.NextPoll = time.Now().Add(time.Duration(a.Interval))
	switch {
	case err == nil:
		return s.finishSignIn(ctx, actor, namespaceID, a, tokens)
	case errors.Is(err, chatgpt.ErrExpired):
		a.SignIn.State, a.SignIn.Reason, err = SignInExpired, fault.From(err).Message, nil
	case errors.Is(err, chatgpt.ErrDenied):
		a.SignIn.State, a.SignIn.Reason, err = SignInFailed, fault.From(err).Message, nil
	case errors.Is(err, chatgpt.ErrPending):
		err = nil
	}
	return a.SignIn, fault.Join(s.saveSignIn(ctx, a), err)
}

// CancelSignIn forgets actor's own sign-in. A source that it has made stays.
func (s *Service) CancelSignIn(ctx context.Context, actor access.Actor, namespaceID, id string) error {
	_, unlock, err := s.holdSignIn(ctx, actor, namespaceID, id)
	if err != nil {
		return err
	}
	defer unlock()
	return s.DB.Exec(ctx, `DELETE FROM chatgpt_sign_ins WHERE id = ?`, id)
}

// Expire forgets old sign-ins.
func (s *Service) Expire(ctx context.Context) error {
	return s.DB.Exec(ctx, `DELETE FROM chatgpt_sign_ins WHERE expires_at < ?`, time.Now().Add(-signInKept))
}

func (s *Service) requireSigner(ctx context.Context, actor access.Actor, namespaceID string) error {
	return s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, ""))
}

// holdSignIn loads a sign-in, and keeps other requests from it until unlock is called.
func (s *Service) holdSignIn(ctx context.Context, actor access.Actor, namespaceID, id string) (a attempt, unlock func(), err error) {
	if err := s.requireSigner(ctx, actor, namespaceID); err != nil {
		return a, nil, err
	}
	if unlock, err = s.signIns.Lock(ctx, id); err != nil {
		return a, nil, err
	}
	sealed, err := db.Get(ctx, s.DB, errNoSignIn, db.Column[[]byte],
		`SELECT sealed_attempt FROM chatgpt_sign_ins WHERE id = ? AND namespace_id = ? AND author_id = ?`, id, namespaceID, actor.ID)
	if err == nil {
		err = s.Sealer.OpenJSON(id, sealed, &a)
	}
	if err != nil {
		unlock()
	}
	return a, unlock, err
}

func (s *Service) saveSignIn(ctx context.Context, a attempt) error {
	sealed, err := s.Sealer.SealJSON(a.SignIn.ID, a)
	if err != nil {
		return err
	}
	return s.DB.Exec(ctx, `UPDATE chatgpt_sign_ins SET sealed_attempt = ? WHERE id = ?`, sealed, a.SignIn.ID)
}

func (s *Service) finishSignIn(ctx context.Context, actor access.Actor, namespaceID string, a attempt, tokens chatgpt.Tokens) (SignIn, error) {
	source := Source{ID: naming.NewID("cs"), NamespaceID: namespaceID, Type: ChatGPT}
	sealed, err := s.Sealer.SealJSON(source.ID, tokens)
	if err != nil {
		return SignIn{}, err
	}
	a.SignIn.State, a.SignIn.SourceID, a.SignIn.Email = SignInDone, source.ID, tokens.Email
	err = s.Access.Change(ctx, actor, access.Create, access.Agent(namespaceID, ""), func(ctx context.Context) (err error) {
		if source.Name, err = s.FreeName(ctx, namespaceID, tokens.Email, "ChatGPT"); err != nil {
			return err
		}
		if _, err := s.insert(ctx, actor, source, sealed); err != nil {
			return err
		}
		return s.saveSignIn(ctx, a)
	})
	if err != nil {
		return SignIn{}, err
	}
	return a.SignIn, nil
}
