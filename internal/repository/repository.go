// Package repository keeps the git repositories that a Namespace has registered,
// and decides what each Agent may do to them.
//
// Registering one offers it, at the profiles that it permits, to everyone who may
// create Agents there. Its token is protected: only the Git Proxy sends it, and
// only to the repository's own URL.
package repository

import (
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/plaintext"
	"berth/internal/secret"
)

// The fields of an [Input] that decide where a token goes.
const (
	URLPath    = "/url"
	SecretPath = "/secretRef"
)

// Limits on a repository's text, in code points.
const (
	maxDescription = 1000
	maxUsername    = 200
	maxScript      = 16000
)

// Repository is a registered repository.
type Repository struct {
	ID          string `json:"id"`
	NamespaceID string `json:"namespaceId"`
	Input
	// Generation counts its edits.
	Generation int       `json:"generation"`
	CreatedAt  time.Time `json:"createdAt"`

	registrant access.Actor
}

// Input is a new repository.
type Input struct {
	Ref string `json:"ref" doc:"The name by which Agents ask for it. It never changes."`
	Settings
}

// Settings are the parts of a repository that can change.
type Settings struct {
	URL             string      `json:"url" doc:"Its HTTPS clone address."`
	AllowedProfiles []Profile   `json:"allowedProfiles"`
	SecretRef       *secret.Ref `json:"secretRef,omitempty" doc:"Its token. A public repository needs none."`
	Username        string      `json:"username,omitempty" doc:"Sent with the token, for a host that asks for a certain one."`
	Description     string      `json:"description,omitempty"`
	SetupScript     string      `json:"setupScript,omitempty" doc:"Runs in each new worktree."`
	RunScript       string      `json:"runScript,omitempty" doc:"Started and stopped from a worktree's card."`
}

// Patch changes the fields that are not nil.
type Patch struct {
	// ExpectedGeneration, unless it is zero, must be the repository's.
	ExpectedGeneration int

	URL, Username, Description, SetupScript, RunScript *string
	AllowedProfiles                                    *[]Profile
	// SecretRef points to nil to go without a token.
	SecretRef **secret.Ref
}

// SecretID is empty for a repository that has no token.
func (s Settings) SecretID() string {
	if s.SecretRef == nil {
		return ""
	}
	return s.SecretRef.ID
}

// DisplayName is the repository's host and path, such as "github.com/acme/api".
func (s Settings) DisplayName() string {
	address, err := url.Parse(s.URL)
	if err != nil {
		return s.URL
	}
	return address.Host + strings.TrimSuffix(address.Path, ".git")
}

// tidy returns the settings as they are stored, and what is wrong with all but the URL.
func (s Settings) tidy() (Settings, error) {
	s.Username = strings.TrimSpace(s.Username)
	s.Description = plaintext.Normalize(s.Description)
	s.SetupScript = strings.TrimSpace(plaintext.Normalize(s.SetupScript))
	s.RunScript = strings.TrimSpace(plaintext.Normalize(s.RunScript))
	problems := []error{
		checkText("/description", "Description", s.Description, maxDescription),
		checkText("/username", "User name", s.Username, maxUsername),
		checkText("/setupScript", "Setup script", s.SetupScript, maxScript),
		checkText("/runScript", "Run script", s.RunScript, maxScript),
	}
	if strings.ContainsFunc(s.Username, func(r rune) bool { return r == ':' || unicode.IsControl(r) }) {
		problems = append(problems, fault.Invalid("/username", "User name must be one line without a colon. The token goes in a Secret"))
	}
	if len(s.AllowedProfiles) == 0 {
		problems = append(problems, fault.Invalid("/allowedProfiles", "Choose at least one access profile"))
	}
	for _, profile := range s.AllowedProfiles {
		problems = append(problems, profile.check("/allowedProfiles"))
	}
	given := s.AllowedProfiles
	s.AllowedProfiles = slices.DeleteFunc(Profiles(), func(p Profile) bool { return !slices.Contains(given, p) })
	return s, fault.Join(problems...)
}

func checkText(path, label, text string, limit int) error {
	switch {
	case utf8.RuneCountInString(text) > limit:
		return fault.Invalid(path, "%s must be %d characters or fewer", label, limit)
	case strings.ContainsRune(text, 0):
		return fault.Invalid(path, "%s contains a NUL character. Remove it", label)
	}
	return nil
}
