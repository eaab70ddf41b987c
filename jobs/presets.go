package jobs

import (
	"github.com/solverfarm/solverfarm/jobs/sweep"
)

// applyPresets fills in the keys of the commands that are listed as solvers.
func (l *loader) applyPresets() error {
	l.presets = map[string]*sweep.Preset{}
	for _, name := range l.spec.Solvers {
		command := l.spec.Commands[name]
		if command.Preset == "" {
			continue
		}
		preset, err := sweep.ReadPreset(command.Preset, l.spec.Dir())
		if err != nil {
			return l.wrap("commands."+name+".preset", err)
		}
		l.presets[name] = preset
		l.spec.Commands[name] = preset.Apply(command)
	}
	return nil
}

// wrapCommand puts err at a command's key, in the sweep file or in the preset that supplied it. It keeps nil.
func (l *loader) wrapCommand(name, key string, err error) error {
	preset := l.presets[name]
	if preset != nil && preset.Sets(key) && !l.written.Commands[name].Sets(key) {
		return l.wrap("commands."+name+".preset", preset.Wrap(key, err))
	}
	return l.wrap("commands."+name+"."+key, err)
}
