package measure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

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
	for _, j := range g.jobs {
		if j.Instance.File == nil {
			continue
		}
		err := j.checkInputs(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			j.handBack(&farmpb.Handback{Cause: farmpb.Handback_UNAVAILABLE, Reason: shorten(err.Error())})
		}
	}
	providers := []uint32{g.maker}
	for provider := range uint32(len(g.sweep.Providers)) {
		if provider != g.maker && slices.ContainsFunc(g.jobs, func(j *job) bool { return g.needs(j, provider) }) {
			providers = append(providers, provider)
		}
	}
	for i, j := range g.jobs {
		if len(providers) > 1 || g.sweep.isCommands(g.maker) {
			name := fmt.Sprintf("instance-%d-%d%s", g.slot.firstCore(), i, filepath.Ext(g.sweep.InstanceFileName(j.Instance)))
			j.plain = filepath.Join(g.slot.node.scratch.Dir, name)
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
	return j.needsFeatures && provider == g.sweep.FeatureProvider || provider == 0 && g.needsCertifying(j) ||
		slices.ContainsFunc(j.cells, func(c *cell) bool { return c.column.Provider == provider })
}

// needsCertifying is false if only built-in solvers run, since each of them certifies its own answer.
// An instance that is only made again has its answer certified again, by today's code.
func (g *group) needsCertifying(j *job) bool {
	if !g.sweep.Certifies || g.sweep.ByObjective || j.answer != nil {
		return false
	}
	return j.Verify || slices.ContainsFunc(j.cells, func(c *cell) bool { return !g.sweep.isBuiltin(c.column.Provider) })
}

// request says how a provider gets a job's instance, and the first time, what else is wanted of it.
func (g *group) request(j *job, provider uint32, first bool) *pluginpb.InstanceRequest {
	instance := j.Instance
	request := &pluginpb.InstanceRequest{Path: j.plain}
	if provider == g.maker && (first || !g.sweep.isCommands(provider)) {
		request = &pluginpb.InstanceRequest{
			Generator: instance.Generator, Values: instance.Values, Seed: instance.Seed,
			Path: instance.File.GetPath(), Member: instance.File.GetMember(), Hash: first && instance.Maker != 0,
		}
		if first && j.plain != "" {
			_ = os.Remove(j.plain) // An interrupted attempt may have left one.
			request.WriteTo = j.plain
		}
	}
	if g.sweep.isCommands(provider) {
		request.Name, request.FileName, request.Companions = j.name, g.sweep.InstanceFileName(instance), instance.File.GetCompanions()
	}
	if first && j.needsFeatures && provider == g.sweep.FeatureProvider {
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
		response, err := p.Load(ctx, g.guard(p), request)
		death, died := errors.AsType[*host.Death](err)
		switch {
		case err == nil:
			g.loaded[provider] = loading{p, active}
			return g.absorbInstances(active, request, response)
		case !died:
			return err
		case death.Result.MachineFault != "":
			return errors.New(death.Result.MachineFault)
		case death.Result.Interrupted && attempt < attempts:
			continue
		case len(active) > 1:
			return errUnattributed
		case !g.moveUp(active[0]):
			g.fail(active[0], fmt.Sprintf("preparing the instance (%s): %s", death.Result.Status.Word(), death.Result.Reason))
		}
		break
	}
	return nil
}

func (g *group) absorbInstances(jobs []*job, request *pluginpb.LoadRequest, response *pluginpb.LoadResponse) error {
	for i, j := range jobs {
		loaded := response.Instances[i]
		// A plugin in another language may not tell that a full disk is the machine's fault.
		if loaded.MachineFault || strings.Contains(loaded.Failure, syscall.ENOSPC.Error()) {
			return errors.New(loaded.Failure)
		}
		failure := g.absorbInstance(j, request.Instances[i], loaded)
		if failure != "" {
			g.fail(j, failure)
		}
	}
	return nil
}

// absorbInstance keeps what a plugin has found out about an instance, or says why that is of no use.
func (g *group) absorbInstance(j *job, request *pluginpb.InstanceRequest, loaded *pluginpb.LoadedInstance) (failure string) {
	if loaded.Failure != "" {
		return loaded.Failure
	}
	j.lateFiles = append(j.lateFiles, loaded.LateFiles...)
	if request.Hash {
		j.hash = loaded.Hash
		same := len(j.Hash) > 0 && bytes.Equal(j.Hash, j.hash)
		switch {
		case j.Verify && !same:
			// No earlier run counts, so the job is for the wrong runs. Its record lets the coordinator ask for the right ones.
			j.left = true
			return ""
		case len(j.Hash) > 0 && !same:
			return "the generator made another instance than before from the same parameters and seed"
		}
	}
	if request.FeatureSet != "" {
		names := g.sweep.Features.Features
		if len(names) == 0 {
			names = loaded.FeatureNames
		} else {
			loaded.FeatureNames = nil
		}
		if len(names) != len(loaded.Features) {
			return fmt.Sprintf("the plugin gave %d values for %d features", len(loaded.Features), len(names))
		}
		j.features = loaded
	}
	if request.Certify {
		j.answer = loaded.Answer
		if !j.answer.GetCertified() {
			return "the plugin gave no certified answer"
		}
	}
	return ""
}
