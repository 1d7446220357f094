package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// systemPaths is what ordinary programs need in order to run, resolve names and
// verify certificates. /etc is listed piece by piece: under a Berth that runs
// as root, the Agent owns /etc/shadow and needs no capability to read it.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
	"/sys/devices/system/cpu",

	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d",
	"/etc/passwd", "/etc/group", "/etc/os-release", "/etc/localtime", "/etc/timezone",
	"/etc/fonts", "/etc/mime.types", "/etc/terminfo",

	"/etc/resolv.conf", "/etc/hosts", "/etc/host.conf", "/etc/nsswitch.conf", "/etc/gai.conf",
	"/etc/protocols", "/etc/services",

	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/ssl/openssl.cnf",
	"/etc/ca-certificates", "/var/lib/ca-certificates", "/etc/crypto-policies",
	"/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/tls/openssl.cnf",
}

// localSettings is the one part of /usr where services keep their passwords.
const localSettings = "/usr/local/etc"

// mount is one bubblewrap option that puts something at target.
type mount struct {
	option, source, target string
}

const (
	readOnly = "--ro-bind"
	writable = "--bind"
	symlink  = "--symlink"
	empty    = "--tmpfs"
)

func mountOptions(spec Spec) []string {
	mounts := systemMounts()
	for _, path := range spec.ReadOnly {
		mounts = append(mounts, readOnlyMounts(path, mounts)...)
	}
	covers := coversFor(append([]string{localSettings}, spec.Hidden...), mounts)
	mounts = append(mounts, covers...)
	for _, path := range spec.Writable {
		mounts = append(mounts, mount{writable, path, path})
	}
	// A mount buries whatever is beneath it, so outer ones go first. At the
	// same target the cover comes later, and wins.
	slices.SortStableFunc(mounts, func(a, b mount) int { return cmp.Compare(a.target, b.target) })

	args := []string{"--proc", "/proc", "--dev", "/dev", empty, "/tmp"}
	for _, m := range slices.Compact(mounts) {
		if m.source == "" {
			args = append(args, m.option, m.target)
		} else {
			args = append(args, m.option, m.source, m.target)
		}
	}
	for _, cover := range covers {
		args = append(args, "--remount-ro", cover.target)
	}
	return append(args, "--remount-ro", "/")
}

func systemMounts() []mount {
	var mounts []mount
	for _, path := range systemPaths {
		resolved, err := filepath.EvalSymlinks(path)
		switch {
		case err != nil: // No system has them all.
		case resolved != path && within("/usr", resolved):
			mounts = append(mounts, mount{symlink, resolved, path})
		default:
			mounts = append(mounts, mount{readOnly, resolved, path})
		}
	}
	if os.Geteuid() == 0 {
		// Root needs no capability to change the kernel's settings either, and
		// bubblewrap leaves them writable in the /proc that it mounts.
		mounts = append(mounts, mount{readOnly, "/proc/sys", "/proc/sys"})
	}
	return mounts
}

// readOnlyMounts makes path readable both by that name and, if it leads
// through symlinks, by its real one.
func readOnlyMounts(path string, existing []mount) []mount {
	path = filepath.Clean(path)
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return []mount{{readOnly, path, path}} // Bubblewrap's complaint belongs in the log.
	}
	mounts := []mount{{readOnly, resolved, resolved}}
	if !slices.ContainsFunc(existing, func(m mount) bool { return within(m.target, path) }) {
		mounts = append(mounts, mount{readOnly, resolved, path})
	}
	return mounts
}

// coversFor returns an empty directory for each place at which one of mounts
// would show one of hidden.
func coversFor(hidden []string, mounts []mount) []mount {
	var covers []mount
	for _, path := range hidden {
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil {
			continue
		}
		for _, m := range mounts {
			if m.option == readOnly && within(m.source, resolved) {
				covers = append(covers, mount{empty, "", filepath.Join(m.target, strings.TrimPrefix(resolved, m.source))})
			}
		}
	}
	return covers
}

// within reports whether the clean path is dir or lies beneath it.
func within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
