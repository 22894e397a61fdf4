// Package staged changes several files together with the log entry that records
// the change. New content is written beside its destination, then the entry is
// logged, then the files are renamed. So a full disk fails before anything has
// changed, and after a crash the log says whether to finish the change or drop it.
//
// The caller holds the lock that keeps other writers out.
package staged

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/remit/remit/internal/durable"
)

// planFile exists for as long as a change is under way.
const planFile = ".pending.json"

// A Change is a list of files to replace or remove, in order.
type Change struct {
	ID    string    `json:"id"` // for the log entry to carry
	Begun time.Time `json:"begun"`
	Steps []Step    `json:"steps"`
	// Insists says that a file which is edited meanwhile is set aside, since leaving it
	// would undo what others wrote.
	Insists bool `json:"insists,omitempty"`
	spent   bool
}

// A Step replaces or removes one file.
type Step struct {
	Path   string `json:"path"`
	Remove bool   `json:"remove,omitempty"`
	Keep   bool   `json:"keep,omitempty"` // what is there is set aside first
	data   []byte
}

// New starts an empty change.
func New() *Change { return &Change{ID: rand.Text()[:12], Begun: time.Now()} }

// Write adds a file to replace. Paths have forward slashes.
func (c *Change) Write(name string, data []byte) {
	c.Steps = append(c.Steps, Step{Path: name, data: data})
}

// Remove adds a file to remove.
func (c *Change) Remove(name string) { c.Steps = append(c.Steps, Step{Path: name, Remove: true}) }

// SetAside adds a file to move out of the way.
func (c *Change) SetAside(name string) {
	c.Steps = append(c.Steps, Step{Path: name, Remove: true, Keep: true})
}

// Aside is the name under which a file is set aside.
func (c *Change) Aside(name string) string { return name + "." + c.ID + ".kept" }

// Writes reports whether the change replaces name, in any case of its letters.
func (c *Change) Writes(name string) bool {
	return slices.ContainsFunc(c.Steps, func(s Step) bool { return strings.EqualFold(s.Path, name) && !s.Remove })
}

// Commit stages the files, calls record, and puts the files in place. If staging
// or record fails, nothing has changed. A change that was recorded, or failed to be, is spent.
func (c *Change) Commit(root *os.Root, record func() error) error {
	if c.spent {
		return errors.New("a staged change was committed twice")
	}
	if len(c.Steps) == 0 {
		return record()
	}
	missing := slices.DeleteFunc(c.dirs(), func(dir string) bool {
		_, err := root.Lstat(dir)
		return err == nil
	})
	err := c.stage(root)
	if err == nil {
		for i := range c.Steps {
			c.Steps[i].data = nil // it is on the disk, and a large change needs the room for its entries
		}
		c.spent, err = true, record()
	}
	if err != nil {
		_ = c.drop(root) // what stays is dropped by the next Recover
		for _, dir := range missing {
			_ = root.Remove(dir)
		}
		return err
	}
	return c.finish(root)
}

// Recover deals with a change that a crash cut short: it is finished if it was
// logged, and dropped if not.
func Recover(root *os.Root, logged func(id string) (bool, error)) error {
	plan, err := root.ReadFile(planFile)
	if err != nil {
		return ignoreMissing(err)
	}
	var c Change
	if json.Unmarshal(plan, &c) != nil { // torn, so nothing was staged yet
		return root.Remove(planFile)
	}
	ok, err := logged(c.ID)
	if err != nil {
		return err
	}
	if !ok {
		return c.drop(root)
	}
	for i, step := range c.Steps {
		if !c.Insists && c.editedSince(root, step) {
			// A person has edited the file since the crash, and their text stays.
			if err := ignoreMissing(root.Remove(c.temp(i))); err != nil {
				return err
			}
		}
	}
	return c.finish(root)
}

func (c *Change) editedSince(root *os.Root, step Step) bool {
	info, err := root.Lstat(step.Path)
	// A time in the future is that of a clock which has been set back since.
	return err == nil && info.ModTime().After(c.Begun) && (!c.Insists || time.Until(info.ModTime()) < time.Minute)
}

// Pending gives the ID of a change that is under way or was cut short, if any.
func Pending(root *os.Root) string {
	var c Change
	plan, _ := root.ReadFile(planFile)
	_ = json.Unmarshal(plan, &c)
	return c.ID
}

// Backdate sets a file's time a little into the past. File times are coarse, and
// an edit within the same tick would otherwise leave no trace in them.
func Backdate(root *os.Root, name string) error {
	return root.Chtimes(name, time.Time{}, time.Now().Add(-2*time.Second))
}

func (c *Change) temp(i int) string {
	return path.Join(path.Dir(c.Steps[i].Path), ".staged-"+c.ID+"-"+strconv.Itoa(i))
}

func (c *Change) dirs() []string {
	dirs := []string{"."}
	for _, step := range c.Steps {
		if dir := path.Dir(step.Path); !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// stage writes a file for a removal too: it proves that the folder can be
// changed, and marks the step as still to do.
func (c *Change) stage(root *os.Root) error {
	plan, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := create(root, planFile, plan, true); err != nil {
		return err
	}
	for _, dir := range c.dirs() {
		if err := root.MkdirAll(dir, durable.DirMode); err != nil {
			return err
		}
	}
	syncAll := syncTogether(root, len(c.Steps))
	var writes errgroup.Group // syncs that wait together share one trip to the disk
	writes.SetLimit(8)
	for i, step := range c.Steps {
		writes.Go(func() error { return create(root, c.temp(i), step.data, syncAll == nil) })
	}
	if err = writes.Wait(); syncAll != nil {
		err = errors.Join(err, syncAll())
	}
	if err != nil {
		return err
	}
	return c.syncDirs(root)
}

func (c *Change) finish(root *os.Root) error {
	for i := range c.Steps {
		if err := ignoreMissing(c.finishStep(root, i)); err != nil { // missing if it was done before a crash
			return err
		}
	}
	if err := c.syncDirs(root); err != nil {
		return err
	}
	return root.Remove(planFile)
}

func (c *Change) finishStep(root *os.Root, i int) error {
	step := c.Steps[i]
	aside := step.Keep || c.Insists && c.editedSince(root, step)
	if aside || step.Remove {
		if _, err := root.Lstat(c.temp(i)); err != nil {
			return err
		}
	}
	if aside {
		if err := ignoreMissing(root.Rename(step.Path, c.Aside(step.Path))); err != nil {
			return err
		}
	}
	if !step.Remove {
		return durable.Rename(root, c.temp(i), step.Path)
	}
	if err := ignoreMissing(root.Remove(step.Path)); err != nil {
		return err
	}
	return root.Remove(c.temp(i))
}

func (c *Change) drop(root *os.Root) error {
	for i := range c.Steps {
		if _, err := root.Lstat(c.temp(i)); err != nil {
			continue
		}
		if err := root.Remove(c.temp(i)); err != nil {
			return err
		}
	}
	return root.Remove(planFile)
}

func (c *Change) syncDirs(root *os.Root) error {
	for _, dir := range c.dirs() {
		if err := durable.SyncDir(root, dir); err != nil {
			return err
		}
	}
	return nil
}

func create(root *os.Root, name string, data []byte, sync bool) error {
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, durable.FileMode)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, Backdate(root, name)); err == nil && sync {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
