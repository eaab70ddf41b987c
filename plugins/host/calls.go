package host

import (
	"context"
	"fmt"
	"time"

	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// planningLimit bounds a call that should take moments.
const planningLimit = 10 * time.Minute

// Describe lists what the plugin offers.
func (p *Process) Describe(ctx context.Context, request *pluginpb.DescribeRequest) (*pluginpb.Description, error) {
	return call(ctx, p, Guard{StepLimit: planningLimit}, nil, p.service.Describe, request)
}

// Estimate checks parameter sets and predicts their memory.
func (p *Process) Estimate(ctx context.Context, request *pluginpb.EstimateRequest) (*pluginpb.EstimateResponse, error) {
	return call(ctx, p, Guard{StepLimit: planningLimit}, nil, p.service.Estimate, request)
}

// Inspect lists the instances in files.
func (p *Process) Inspect(ctx context.Context, request *pluginpb.InspectRequest) (*pluginpb.InspectResponse, error) {
	return call(ctx, p, Guard{StepLimit: planningLimit}, nil, p.service.Inspect, request)
}

// Load replaces the plugin's instances. Its error is the context's or a [*Death].
func (p *Process) Load(ctx context.Context, guard Guard, request *pluginpb.LoadRequest) (*pluginpb.LoadResponse, error) {
	response, err := call(ctx, p, guard, nil, p.service.Load, request)
	if err == nil && len(response.Instances) != len(request.Instances) {
		return nil, p.breach(fmt.Sprintf("%d answers for %d instances", len(response.Instances), len(request.Instances)))
	}
	for _, instance := range response.GetInstances() {
		instance.Failure = p.secrets.InExcerpt(instance.Failure)
		hideInAnswer(p.secrets, instance.Answer)
	}
	return response, err
}

// Run returns results for one or more of the first runs. Its error is the context's or a [*Death].
func (p *Process) Run(ctx context.Context, guard Guard, request *pluginpb.RunRequest) (*pluginpb.RunResponse, error) {
	response, err := call(ctx, p, guard, request, p.service.Run, request)
	if err == nil && (len(response.Results) == 0 || len(response.Results) > len(request.Runs)) {
		return nil, p.breach(fmt.Sprintf("%d results for %d runs", len(response.Results), len(request.Runs)))
	}
	for _, result := range response.GetResults() {
		hideInResult(p.secrets, result)
	}
	if p.startsCommands { // That plugin is solverfarm's own, and a stored log has limits of its own.
		return response, err
	}
	for position, result := range response.GetResults() {
		if what := breachIn(result); what != "" {
			death := p.breach(what)
			death.Run = position
			return nil, death
		}
		complete(request.Runs[position], result)
		if result.Status == pluginpb.Status_CRASH && result.MachineFault == "" {
			result.MachineFault = p.failure(result.Reason, request.Memory).Reason()
		}
	}
	return response, err
}

// breachIn holds a result to the contract, since a plugin in another language has no library to do so.
func breachIn(result *pluginpb.RunResult) string {
	switch {
	case pluginpb.Status_name[int32(result.Status)] == "":
		return fmt.Sprintf("the unknown status %d", result.Status)
	case result.CpuNanos < 0 || result.WallNanos < 0:
		return "a negative time"
	case result.Status == pluginpb.Status_OK && result.Answer == nil:
		return "a run that is OK but has no answer"
	}
	return ""
}

// complete applies the run's limits to a plugin's result, and sets the fields that are not a plugin's to set.
func complete(run *pluginpb.Run, result *pluginpb.RunResult) {
	result.Limit, result.LimitSize, result.WaitedNanos, result.Check = pluginpb.Limit_NO_LIMIT, 0, 0, pluginpb.Check_UNCHECKED
	result.Incumbents, result.Log, result.LogId, result.LogPartial, result.LateFiles = nil, nil, nil, false, nil
	result.Reason, result.MachineFault = tail.Text(result.Reason), tail.Text(result.MachineFault)
	if result.WallNanos == 0 && run.WallClock { // A plugin that reads only its CPU clock must not win on no time at all.
		result.WallNanos = result.CpuNanos
	}
	finished := result.Status == pluginpb.Status_OK
	switch limit, _ := run.Limit(); {
	case finished && !run.Anytime && run.Spent(result) > limit:
		plugins.Overrun(run, result)
	case finished && result.Answer.GivesUp():
		result.Status, result.Reason = pluginpb.Status_UNSOLVED, fmt.Sprintf("it gave up with %q", result.Answer.Objective)
		result.Answer = nil
	case result.Status == pluginpb.Status_TIMEOUT:
		result.Limit, result.LimitSize = run.TimeLimit(), run.TimeoutNanos
	case result.Status == pluginpb.Status_MEMOUT:
		result.Limit = pluginpb.Limit_MEMORY
	}
}

func (p *Process) breach(what string) *Death {
	p.Close()
	return &Death{Result: &pluginpb.RunResult{Status: pluginpb.Status_CRASH, Reason: "the plugin broke the contract: " + what}}
}
