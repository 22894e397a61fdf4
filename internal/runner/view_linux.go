package runner

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/confine"
)

// view is what a job's program can see of the machine and of its session.
func view(session *remit.Session, job Job) (confine.Spec, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		if account, err := user.Current(); err == nil { // some have none
			home = account.HomeDir
		}
	}
	readable, masked := session.Files()
	if job.Agent {
		masked = append(masked, session.LogsPath)
	}
	spec := confine.Spec{
		Dir: job.Dir, Home: home, Layers: layers(session, job.Agent), Stranger: job.Agent,
		Hidden: withLinks(session.Store().Home()), Readable: readable, Lent: job.Readable, Masked: masked,
	}
	spec.Hidden = append(spec.Hidden, session.RootPath) // it too may be a link
	if home != "" {
		spec.Hidden = append(spec.Hidden, withLinks(filepath.Join(home, ".pensar"))...)
	}
	if socket := os.Getenv("SSH_AUTH_SOCK"); job.SSHAgent && socket == "" {
		return spec, errors.New("--ssh-agent: no agent is running, since SSH_AUTH_SOCK is not set")
	} else if job.SSHAgent {
		spec.Sockets = []string{socket}
	}
	return spec, nil
}

// withLinks adds to a store what it keeps elsewhere, such as a config.json among the user's dotfiles.
func withLinks(store string) []string {
	paths := []string{store}
	entries, _ := os.ReadDir(store)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			paths = append(paths, filepath.Join(store, entry.Name()))
		}
	}
	return paths
}
