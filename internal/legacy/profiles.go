package legacy

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

const (
	agentDatabase  = "openclaw-agent.sqlite"
	sharedDatabase = "state/openclaw.sqlite"
	// profilesFile is where older versions keep auth profiles, and where a Source has them.
	profilesFile = "auth-profiles.json"

	maxProfiles     = 64
	databaseTimeout = 5 * time.Second
)

// Profile is a way in to a provider that OpenClaw has saved.
type Profile struct {
	ID, Provider string
	// Key is a string or a reference. It is nil for a sign-in, whose tokens are never read.
	Key *jsondoc.Value
}

// store is a place for auth profiles in one of OpenClaw's databases.
type store struct{ table, query string }

var stores = []store{
	{"auth_profile_store", `SELECT store_json FROM auth_profile_store`},
	{"auth_profile_stores", `SELECT store_json FROM auth_profile_stores`},
	{"config_machine_state", `SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.store'`},
}

func (r *reader) profiles(ctx context.Context, agents []Resident) {
	shared := slices.Concat(r.profilesIn(ctx, sharedDatabase), r.profilesIn(ctx, path.Join("agents", defaultAgent, "agent", agentDatabase)))
	for i, a := range agents {
		for _, profile := range slices.Concat(r.profilesIn(ctx, path.Join(r.stateDir(a), agentDatabase)), shared) {
			if !slices.ContainsFunc(agents[i].Profiles, func(known Profile) bool { return known.ID == profile.ID }) {
				agents[i].Profiles = append(agents[i].Profiles, profile)
			}
		}
	}
}

// profilesIn reads a database's profiles, or else the older file beside it.
func (r *reader) profilesIn(ctx context.Context, database string) []Profile {
	file := path.Join(path.Dir(database), profilesFile)
	text, read := r.used[file]
	if !read {
		text = r.storeText(ctx, database, file)
	}
	if text == "" {
		return nil
	}
	doc, err := jsondoc.ParseFlawed(text)
	if err != nil {
		r.note(file, fault.From(err).Message)
		return nil
	}

	var (
		profiles []Profile
		kept     []*jsondoc.Value
	)
	for _, saved := range cmp.Or(doc.Root().At("profiles"), doc.Root()).Children() {
		if saved.Kind() != jsondoc.Object || len(profiles) == maxProfiles {
			continue
		}
		provider, _, _ := strings.Cut(saved.Key(), ":")
		p := Profile{ID: saved.Key(), Provider: cmp.Or(saved.At("provider").Text(), provider)}
		if kind := saved.At("type").Text(); kind == "api_key" || kind == "" {
			p.Key = cmp.Or(saved.At("keyRef"), saved.At("key"), saved.At("apiKey"))
		}
		profiles = append(profiles, p)
		kept = append(kept, jsondoc.NewObject(jsondoc.NewString(p.Provider).Named("provider")).With(jsondoc.Path{"key"}, p.Key).Named(p.ID))
	}
	r.used[file] = string(jsondoc.NewObject(jsondoc.NewObject(kept...).Named("profiles")).JSON())
	return profiles
}

func (r *reader) storeText(ctx context.Context, database, file string) string {
	text, err := r.queryCopy(ctx, database)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.note("The auth profiles in "+database, "They could not be read. Stop OpenClaw and import again, or give the Agent its key afterwards")
	}
	if text != "" {
		return text
	}
	if text, err = r.text(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.note(file, whyUnread(err))
	}
	return text
}

// queryCopy works on a copy, because SQLite writes beside a database even to read it.
func (r *reader) queryCopy(ctx context.Context, database string) (text string, err error) {
	if _, err := r.stat(database); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "berth-import-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	copied := filepath.Join(dir, "copy")
	if err := r.copyTo(copied, database); err != nil {
		return "", err
	}
	// The latest changes of a running OpenClaw are in its log.
	if err := r.copyTo(copied+"-wal", database+"-wal"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}

	conns, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: copied, RawQuery: "_pragma=trusted_schema(0)&_pragma=query_only(1)"}).String())
	if err != nil {
		return "", err
	}
	defer conns.Close()
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	for _, s := range stores {
		if text, err = s.read(ctx, conns); text != "" || err != nil {
			break
		}
	}
	return text, err
}

// read takes only stored columns of a plain table: anything else runs the file's own SQL.
func (s store) read(ctx context.Context, conns *sql.DB) (text string, err error) {
	var isPlain bool
	err = conns.QueryRowContext(ctx, `SELECT NOT EXISTS (SELECT 1 FROM pragma_table_xinfo(?1) WHERE hidden)
		FROM pragma_table_list WHERE name = ?1 AND type = 'table'`, s.table).Scan(&isPlain)
	if isPlain {
		err = conns.QueryRowContext(ctx, s.query).Scan(&text)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return text, err
}

func (r *reader) copyTo(destination, name string) error {
	from, err := r.open(name)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.Create(destination)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
