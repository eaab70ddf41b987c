package jobs

// Format1Key returns the key that ledger format 1 gave a job's instance, for its migration.
// It had a file's name, and the versions of the generator and the reader.
func (p *Plan) Format1Key(job int) Key {
	b, set, repetition := p.locate(job)
	sweep := p.sweep
	if b.generator == nil {
		return digest{}.text("file", b.Files[set].Name, string(b.Files[set].Hash), sweep.Problem, sweep.ProblemVersion).key()
	}
	var readerVersion string
	if sweep.Providers[sweep.GeneratorProviders[sweep.GeneratorIndex(b.Generator)]].Kind != nil {
		readerVersion = sweep.ProblemVersion
	}
	return p.recipeOf(b, set, repetition).text(b.generator.Version, sweep.Problem, readerVersion).key()
}
