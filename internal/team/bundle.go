package team

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"filippo.io/age"

	"github.com/remit/remit/internal/durable"
)

// A machine sends two streams of bundles, so that no finding or pause waits behind traffic.
type stream int

const (
	history stream = iota
	traffic
	streams
)

const (
	maxPiece    = 8 << 20
	maxBundle   = 64 << 20 // of log files
	maxManifest = 16 << 20
	maxObject   = 1 << 30
)

// A ref names a bundle, which holds the ref of the one before. Its writer signs each, so that
// whoever vouches for a removed member can name only what that member sent.
type ref struct {
	Number int    `json:"number,omitempty"`
	Sum    string `json:"sum,omitempty"`
	Sig    string `json:"sig,omitempty"`
}

func (r *roster) refStatement(kind stream, at ref) []byte {
	return statement("bundle in "+r.id(), fmt.Appendf(nil, "%d %d %s", kind, at.Number, at.Sum))
}

// wrote reports whether a machine signed a ref, or the ref names nothing.
func (r *roster) wrote(machine ed25519.PublicKey, kind stream, at ref) bool {
	sig, _ := hex.DecodeString(at.Sig)
	return at.Sum == "" || ed25519.Verify(machine, r.refStatement(kind, at), sig)
}

// A manifest is the first line of a bundle. The bytes of its pieces follow.
type manifest struct {
	Number int `json:"number"`
	// After is empty in a bundle that starts from the beginning.
	After    string            `json:"after,omitempty"`
	AfterSig string            `json:"afterSig,omitempty"`
	Pieces   []piece           `json:"pieces"`
	Files    map[string]string `json:"files,omitempty"`
}

type piece struct {
	Name   string `json:"name"`
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
}

// damagedError means that an object is not what its writer sent.
type damagedError struct {
	key   string
	cause error
}

func (e damagedError) Unwrap() error { return e.cause }

func (e damagedError) Error() string { return fmt.Sprintf("the object %s %v", e.key, e.cause) }

// putData seals what write writes, by way of a file, and names the object by its hash.
func (r *run) putData(ctx context.Context, write func(io.Writer) error) (sum string, _ error) {
	file, err := r.spoolFile("outgoing")
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if err := seal(io.MultiWriter(file, hash), []age.Recipient{r.roster.recipient}, write); err != nil {
		return "", err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return "", err
	}
	sum = hex.EncodeToString(hash.Sum(nil))
	if _, err = r.bucket.put(ctx, dataFolder+sum, io.NewSectionReader(file, 0, size), size); err == nil {
		r.report.Sent += size
	}
	return sum, err
}

func (r *run) spoolFile(name string) (*os.File, error) {
	if err := os.MkdirAll(r.spool, durable.DirMode); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(r.spool, name), os.O_RDWR|os.O_CREATE|os.O_TRUNC, durable.FileMode)
}

// readData gives read the content of an object. The object stays in the spool, where a later run finds it too.
func (r *run) readData(ctx context.Context, sum string, read func(io.Reader) error) error {
	if decoded, err := hex.DecodeString(sum); err != nil || len(decoded) != sha256.Size {
		return fmt.Errorf("%q names no object", sum)
	}
	path := filepath.Join(r.spool, sum)
	if _, err := os.Stat(path); err != nil {
		if err := r.download(ctx, sum); err != nil {
			return err
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	err = unseal(file, r.roster.keys, read)
	if file.Close(); err != nil {
		r.discard(sum) // a power cut may have damaged this copy
	}
	return err
}

func (r *run) discard(sum string) { _ = os.Remove(filepath.Join(r.spool, sum)) }

func (r *run) download(ctx context.Context, sum string) error {
	file, err := r.spoolFile("incoming")
	if err != nil {
		return err
	}
	hash := sha256.New()
	_, err = r.bucket.download(ctx, dataFolder+sum, io.MultiWriter(file, hash), maxObject)
	size, _ := file.Seek(0, io.SeekCurrent)
	switch closeErr := file.Close(); {
	case err != nil || closeErr != nil:
		return errors.Join(err, closeErr)
	case hex.EncodeToString(hash.Sum(nil)) != sum:
		return damagedError{r.bucket.key(dataFolder + sum), errors.New("was changed in the bucket")}
	}
	r.report.Received += size
	return os.Rename(file.Name(), filepath.Join(r.spool, sum))
}

func (r *run) putBundle(ctx context.Context, kind stream, m manifest) (ref, error) {
	logs, err := os.OpenRoot(r.session.LogsPath)
	if err != nil {
		return ref{}, err
	}
	defer logs.Close()
	sum, err := r.putData(ctx, func(w io.Writer) error {
		if err := json.NewEncoder(w).Encode(m); err != nil {
			return err
		}
		for _, p := range m.Pieces {
			file, err := logs.Open(filepath.FromSlash(p.Name))
			if err != nil {
				return err
			}
			_, err = io.CopyN(w, io.NewSectionReader(file, p.Offset, p.Size), p.Size)
			if file.Close(); err != nil {
				return fmt.Errorf("read %s: %w", file.Name(), err)
			}
		}
		return nil
	})
	at := ref{Number: m.Number, Sum: sum}
	at.Sig = hex.EncodeToString(ed25519.Sign(r.key, r.roster.refStatement(kind, at)))
	return at, err
}

// readBundle gives each piece to take, if that is not nil. The bytes hold until the next call.
func (r *run) readBundle(ctx context.Context, sum string, take func(piece, []byte) error) (m manifest, err error) {
	err = r.readData(ctx, sum, func(plain io.Reader) error {
		in := bufio.NewReader(io.LimitReader(plain, maxManifest+maxBundle))
		line, err := in.ReadBytes('\n')
		if err == nil {
			err = json.Unmarshal(line, &m)
		}
		var data []byte
		for i := 0; take != nil && err == nil && i < len(m.Pieces); i++ {
			p := m.Pieces[i]
			if p.Size < 0 || p.Size > maxPiece {
				return fmt.Errorf("a piece of %s has %d bytes", p.Name, p.Size)
			}
			data = slices.Grow(data[:0], int(p.Size))[:p.Size]
			if _, err = io.ReadFull(in, data); err == nil {
				err = take(p, data)
			}
		}
		return err
	})
	return m, err
}
