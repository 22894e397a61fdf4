// Package confine runs a program where it can reach no network but a tap, and
// change no file but those it was given. It takes Linux namespaces, and no privilege.
//
// The program's parent, and process 1 of its world, is this executable once more.
// Importing the package is what makes an executable able to play that part.
package confine

import "os"

// Spec is what a confined program may see. All else is visible and read-only,
// but for devices, /run, other processes and their sockets.
type Spec struct {
	// Dir is the working folder. It is writable, unless it is or holds Home, or is hidden.
	Dir  string
	Home string
	// Layers keeps what the program writes to Home and to the folders for temporary files.
	Layers string
	// Stranger shows those folders empty, but for such writes.
	Stranger bool
	// Hidden are files and folders that look empty, and cannot be moved or replaced.
	Hidden []string
	// Readable are shown read-only, even in a hidden folder or to a stranger, and cannot be moved either.
	Readable []string
	// Lent are like Readable, but an earlier program may have chosen where they lead.
	// So they uncover nothing that is hidden, and none of the machine's devices, processes or /run.
	Lent []string
	// Masked are files and folders that look empty, even in a readable folder.
	Masked []string
	// Sockets are other programs' sockets that may be connected to.
	Sockets []string
}

// Desk is the socket, inside, that leads to the Box's Desk listener.
const Desk = "/run/remit/desk"

// Inside reports whether this process is confined, whatever has become of its environment.
func Inside() bool {
	info, err := os.Stat(Desk)
	return err == nil && info.Mode().Type() == os.ModeSocket
}

// Unavailable is the error of a machine that does not offer confinement.
type Unavailable struct {
	Cause error
	Fix   string
}

func (u *Unavailable) Error() string { return "tools cannot be confined here: " + u.Cause.Error() }
