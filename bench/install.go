package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
)

// aptInstall installs a Debian package without starting its service.
func aptInstall(ctx context.Context, pkg string) error {
	const script = `
		set -e
		if [ ! -e /usr/sbin/policy-rc.d ]; then
			trap 'rm /usr/sbin/policy-rc.d' EXIT
			printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
			chmod +x /usr/sbin/policy-rc.d
		fi
		apt-get -qq update
		DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "$1"
		if [ "$1" = squid-openssl ]; then update-rc.d squid disable; fi # nor at the next boot`
	args := []string{"sh", "-c", script, "sh", pkg}
	if os.Geteuid() != 0 {
		args = append([]string{"sudo", "-n"}, args...)
	}
	progress("installing %s", pkg)
	if out, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("could not install %s: %w\n%s", pkg, err, out)
	}
	return nil
}

// debianProgram finds a program, and installs its package if need be.
func debianProgram(ctx context.Context, program, pkg string) (string, error) {
	if path, err := exec.LookPath(program); err == nil {
		return path, nil
	}
	if err := aptInstall(ctx, pkg); err != nil {
		return "", err
	}
	return exec.LookPath(program)
}
