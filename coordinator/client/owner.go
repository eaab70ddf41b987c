package client

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Claim is a submitter's claim to the name of a sweep.
type Claim struct {
	// Folder is the sweep file's.
	Folder string
	// Replace takes the name over if it is another user's or folder's.
	Replace bool
}

// Owner returns the user of this process, working in a folder.
func Owner(folder string) *farmpb.Owner {
	owner := &farmpb.Owner{User: strconv.Itoa(os.Getuid()), Folder: farmpb.RealPath(folder)}
	owner.Host, _ = os.Hostname()
	if current, err := user.Current(); err == nil {
		owner.User = current.Username
	}
	return owner
}

// movedFrom returns the folder from which the same user submitted the sweep, if that is gone. Only the machine that
// had the folder can tell.
func (c *Client) movedFrom(ctx context.Context, name string, me *farmpb.Owner) string {
	status, err := c.Status(ctx, name)
	if err != nil {
		return ""
	}
	owner := status.Sweeps[0].Owner
	if owner.GetUser() != me.User || owner.GetHost() != me.Host {
		return ""
	}
	_, err = os.Stat(owner.Folder)
	if !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return owner.Folder
}

// CheckNotReplaced fails if a sweep's name was taken from the one who asks for it, so that nobody is handed another's
// results as their own. To everybody else, the name means its latest revision.
func CheckNotReplaced(latest *farmpb.Revision, asker *farmpb.Owner) error {
	var nearest *farmpb.Owner
	for _, former := range latest.FormerOwners {
		if nearness(former, asker) > nearness(latest.Owner, asker) && nearness(former, asker) >= nearness(nearest, asker) {
			nearest = former
		}
	}
	if nearest == nil {
		return nil
	}
	return usage.Errorf("your sweep %s was replaced by that of %s: give --revision %d for your last results, or --revision %d for theirs",
		latest.Sweep.Name, latest.Owner.Describe(), nearest.LastRevision, latest.Number)
}

// nearness is 0 for another user, and greatest for the same user at work in the owner's own folder.
func nearness(owner, asker *farmpb.Owner) int {
	if owner.GetUser() != asker.User {
		return 0
	}
	below, err := filepath.Rel(owner.Folder, asker.Folder)
	if err != nil || !filepath.IsLocal(below) {
		return 1
	}
	return 1 + len(owner.Folder)
}
