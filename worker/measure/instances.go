package measure

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// loading is the instances that a plugin process holds, in the order in which runs refer to them.
type loading struct {
	plugin *plugin
	jobs   []*job
}

// makeInstances has the maker make the instances, and every other plugin that they need read them.
func (g *group) makeInstances(ctx context.Context) error {
	providers := []uint32{g.maker}
	for _, j := range g.jobs {
		if j.Instance.File != nil {
			if err := j.checkInput(ctx); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				j.handBack(&farmpb.Handback{Cause: farmpb.Handback_UNAVAILABLE, Reason: shorten(err.Error())})
			}
		}
		for provider := range uint32(len(g.sweep.Providers)) {
			if !slices.Contains(providers, provider) && g.needs(j, provider) {
				providers = append(providers, provider)
			}
		}
	}
	for i, j := range g.jobs {
		if len(providers) > 1 || g.sweep.isCommands(g.maker) {
			j.plain = filepath.Join(g.slot.node.scratch.Dir, fmt.Sprintf("instance-%d-%d%s", g.slot.core, i, g.extension(j)))
		}
	}
	for _, provider := range providers {
		if err := g.load(ctx, provider, true); err != nil {
			return err
		}
	}
	return nil
}

func (g *group) needs(j *job, provider uint32) bool {
	return j.Features && provider == g.sweep.FeatureProvider || provider == 0 && g.needsCertifying(j) ||
		slices.ContainsFunc(j.cells, func(c *cell) bool { return c.column.Provider == provider })
}

// needsCertifying is false if only built-in solvers run, since each of them certifies its own answer.
func (g *group) needsCertifying(j *job) bool {
	return g.sweep.Certifies && !g.sweep.ByObjective && j.record.Answer == nil &&
		slices.ContainsFunc(j.cells, func(c *cell) bool { return !g.sweep.isBuiltin(c.column.Provider) })
}

var compressedName = regexp.MustCompile(`(?i)\.(gz|bz2|xz|zst)$`)

// extension is that of the input file if the plain file is just that, decompressed.
func (g *group) extension(j *job) string {
	if file := j.Instance.File; file != nil && g.sweep.isCommands(g.maker) {
		return cmp.Or(g.sweep.Extension, filepath.Ext(compressedName.ReplaceAllString(file.Path, "")))
	}
	return g.sweep.Extension
}

func changedFile(file *farmpb.InputFile) string {
	return file.Path + " has changed since the sweep was submitted: submit or run it again"
}

// checkInput makes sure that the file is the one that was submitted. A file system that hangs is given up on.
func (j *job) checkInput(ctx context.Context) error {
	file := j.Instance.File
	var info os.FileInfo
	checked := make(chan error, 1)
	go func() {
		var hash []byte
		var err error
		if info, err = os.Stat(file.Path); err == nil {
			hash, err = jobs.HashFile(file.Path)
		}
		if err == nil && !bytes.Equal(hash, file.Hash) {
			err = errors.New(changedFile(file))
		}
		checked <- err
	}()
	select {
	case err := <-checked:
		j.input = info
		return err
	case <-time.After(minStepLimit):
		return fmt.Errorf("reading %s took over %v", file.Path, minStepLimit)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// request says how a provider gets a job's instance, and the first time, what else is wanted of it.
func (g *group) request(j *job, provider uint32, first bool) *pluginpb.InstanceRequest {
	request := &pluginpb.InstanceRequest{Path: j.plain}
	if instance := j.Instance; provider == g.maker && (first || !g.sweep.isCommands(provider)) {
		request = &pluginpb.InstanceRequest{
			Generator: instance.Generator, Values: instance.Values, Seed: instance.Seed,
			Path: instance.File.GetPath(), Member: instance.File.GetMember(),
		}
		if first && j.plain != "" {
			_ = os.Remove(j.plain) // An interrupted attempt may have left one.
			request.WriteTo = j.plain
		}
	}
	if first && j.Features && provider == g.sweep.FeatureProvider {
		request.FeatureSet = g.sweep.Features.Name
	}
	request.Certify = first && provider == 0 && g.needsCertifying(j)
	return request
}

// load gives a provider the instances of the jobs under way. It is repeated when its process has died.
func (g *group) load(ctx context.Context, provider uint32, first bool) error {
	active := g.active()
	for attempt := 1; len(active) > 0; attempt++ {
		p, err := g.slot.plugin(ctx, g.sweep, provider)
		if err != nil {
			return err
		}
		request := &pluginpb.LoadRequest{Problem: g.sweep.Problem}
		for _, j := range active {
			request.Instances = append(request.Instances, g.request(j, provider, first))
		}
		response, err := p.Load(ctx, g.guard(p, false), request)
		death, died := errors.AsType[*host.Death](err)
		switch {
		case err == nil:
			g.loaded[provider] = loading{p, active}
			for i, j := range active {
				g.absorbInstance(j, request.Instances[i], response.Instances[i])
			}
			return nil
		case !died:
			return err
		case death.Result.Interrupted && attempt < attempts:
			continue
		case len(g.jobs) > 1:
			return errUnattributed
		case !g.moveUp(active[0]):
			g.fail(active[0], fmt.Sprintf("preparing the instance (%s): %s", death.Result.Status.Word(), death.Result.Reason))
		}
		break
	}
	return nil
}

func (g *group) absorbInstance(j *job, request *pluginpb.InstanceRequest, loaded *pluginpb.LoadedInstance) {
	record := j.record
	if loaded.Failure != "" {
		g.fail(j, loaded.Failure)
		return
	}
	if request.Generator != "" {
		if known := slices.Concat(j.Hash, record.Hash); len(known) > 0 && !bytes.HasPrefix(known, loaded.Hash) {
			g.fail(j, "the generator made another instance than before from the same parameters and seed")
			return
		}
		record.Hash = loaded.Hash
	}
	if request.FeatureSet != "" {
		names := g.sweep.Features.Features
		if len(names) == 0 {
			names, record.FeatureNames = loaded.FeatureNames, loaded.FeatureNames
		}
		if len(names) != len(loaded.Features) {
			g.fail(j, fmt.Sprintf("the plugin gave %d values for %d features", len(loaded.Features), len(names)))
			return
		}
		record.FeatureKey, record.Features, record.FeatureNanos = g.sweep.FeatureKey, loaded.Features, loaded.FeatureNanos
	}
	if request.Certify {
		if record.Answer = loaded.Answer; !record.Answer.GetCertified() {
			g.fail(j, "the plugin gave no certified answer")
		}
	}
}
