package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"berth/internal/backup"
	"berth/internal/compute/kubernetes"
	"berth/internal/installation"
)

type backupCommand struct {
	dataFlags
	File string `arg:"" type:"path" help:"Where to write the backup, such as berth.tar.zst."`
}

func (c backupCommand) Run(ctx context.Context, log *slog.Logger) error {
	made, err := backup.Create(ctx, c.Data, os.Getenv(installation.KeyVariable), c.File, locatorAt, warnOfFile(ctx, log))
	if err != nil {
		return err
	}
	_, err = fmt.Printf("Backed up %s to %s.\n%sThe master key is not in it, and it cannot be restored without that key.\n",
		describeBackup(made), c.File, noteOnFiles(made, "To keep them, take snapshots of %s."))
	return err
}

type restoreCommand struct {
	dataFlags
	File    string `arg:"" type:"path" help:"The backup to restore."`
	KeyFile string `type:"path" placeholder:"KEY" help:"File with the master key, which is copied into the directory. Leave it out to use BERTH_MASTER_KEY."`
}

func (c restoreCommand) Run(ctx context.Context, log *slog.Logger) error {
	key, err := c.masterKey()
	if err != nil {
		return err
	}
	restored, err := backup.Restore(ctx, c.File, c.Data, key, warnOfFile(ctx, log))
	if err != nil {
		return err
	}
	syscall.Sync() // Far cheaper than flushing each of the Agents' files.
	_, err = fmt.Printf("Restored %s into %s, as of %s.\n%sAgents that were running then will start with “berth serve”.\n",
		describeBackup(restored), c.Data, restored.TakenAt.Format(time.RFC3339),
		noteOnFiles(restored, "Berth takes back %s. Put back any that are gone from your snapshots first, or their Agents will have empty workspaces."))
	return err
}

func (c restoreCommand) masterKey() (backup.MasterKey, error) {
	if c.KeyFile != "" {
		text, err := os.ReadFile(c.KeyFile)
		return backup.MasterKey{Text: string(text), Source: c.KeyFile, Keep: true}, err
	}
	if text := os.Getenv(installation.KeyVariable); text != "" {
		return backup.MasterKey{Text: text, Source: installation.KeyVariable}, nil
	}
	return backup.MasterKey{}, fmt.Errorf("a backup does not hold the master key; pass a copy of %s with --key-file, or set %s",
		installation.KeyFile, installation.KeyVariable)
}

func warnOfFile(ctx context.Context, log *slog.Logger) backup.Warn {
	return func(path, reason string) { log.WarnContext(ctx, "an Agent's file", "path", path, "problem", reason) }
}

func describeBackup(s backup.Summary) string {
	contents := "the database and the Agents' files"
	if locatorAt(s.Venue) == nil {
		contents = "the database only"
	}
	return fmt.Sprintf("%s (%s)", contents, humanize.IBytes(uint64(s.Bytes)))
}

// noteOnFiles returns a line if the backup lacks the Agents' files. advice has a place for where they are.
func noteOnFiles(s backup.Summary, advice string) string {
	if locatorAt(s.Venue) != nil {
		return ""
	}
	return "The Agents' files are not in the backup. " + fmt.Sprintf(advice, kubernetes.Storage(s.Venue.Namespace)) + "\n"
}
