package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/explore/fill"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
)

func newFillCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fill BUNDLE... --out NEXT.toml",
		Short: "Write a sweep of instances for the empty and thin parts of the instance space",
		Long: "Searches the parameters of the bundles' generators for instances that land where there are none or few. It computes\n" +
			"features and solves nothing. NEXT.toml has the bundles' settings, so that its results can be analysed with theirs.\n" +
			"If the sweep has programs of its own, NEXT.toml must be in the same folder as the original sweep file.",
		Example: "  solverfarm fill first.bundle --out next.toml\n  solverfarm run next.toml\n  solverfarm isa first.bundle next.bundle --out space",
		Args:    cobra.MinimumNArgs(1),
	}
	options, flags := fill.DefaultOptions(), cmd.Flags()
	readTable, asJSON := tableFlags(cmd), jsonFlag(cmd)
	out := flags.String("out", "", "the sweep `file` to write; only one that fill wrote is replaced")
	space := flags.String("space", "", "use the space that 'solverfarm isa' stored in this `folder` (default: the one that 'isa --projection pilot' would make)")
	maxSize := flags.String("max-size", "", "the `memory` that an instance may need, such as 64MB (default: each generator's largest in the bundles, up to 1GB)")
	flags.IntVar(&options.Count, "count", options.Count, "instances to find")
	flags.IntVar(&options.Cells, "cells", options.Cells, "about how many cells the space is cut into")
	flags.IntVar(&options.Tries, "tries", 0, "instances to generate at most (default: 25 times --count and at least 3000, or with commands 5 times and 500)")
	flags.Float64Var(&options.Widen, "widen", options.Widen, "factor by which the bundles' parameter ranges grow at both ends")
	flags.Uint64Var(&options.Seed, "seed", options.Seed, "seed of every random choice")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	cobra.CheckErr(flags.MarkHidden("timeout")) // These two are for plain tables.
	cobra.CheckErr(flags.MarkHidden("maximize"))
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *maxSize != "" {
			size, err := sweep.ParseSize(*maxSize)
			options.MaxSize = int64(size)
			if err != nil {
				return usage.Errorf("--max-size: %w", err)
			}
		}
		if *space != "" {
			options.Space, err = isa.LoadSpace(*space)
			if err != nil {
				return err
			}
		}
		input, err := readTable(args...)
		if err != nil {
			return err
		}
		request := fill.Request{Bundles: args, Table: input, Out: *out, Progress: searchProgress(cmd.ErrOrStderr())}
		report, err := fill.Run(cmd.Context(), request, options)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), report)
		}
		return printFill(cmd.OutOrStdout(), report)
	}
	return cmd
}

// searchProgress prints a line every few seconds.
func searchProgress(w io.Writer) func(tried, most, reached int) {
	var last time.Time
	return func(tried, most, reached int) {
		if time.Since(last) > 3*time.Second {
			fmt.Fprintf(w, "searching: %d of at most %d instances tried, %s reached\n", tried, most, count(reached, "empty cell"))
			last = time.Now()
		}
	}
}

func printFill(w io.Writer, r *fill.Report) error {
	used := map[string]int{}
	for _, generator := range r.Generators {
		if generator.Instances > 0 {
			used[generator.Name] = generator.Instances
		}
	}
	fmt.Fprintf(w, "%s has %s (%s), chosen from the %s that were tried.\n", r.Sweep, count(r.Instances, "instance"), listCounts(used), humanize.Comma(int64(r.Tried)))
	if r.SizeLimit > 0 {
		fmt.Fprintf(w, "An instance may need up to %s of memory. --json gives each generator's limit and ranges.\n", humanize.IBytes(uint64(r.SizeLimit)))
	}
	gained := r.After.Occupied - r.Before.Occupied
	fmt.Fprintf(w, "Coverage of the space of %s goes from %.1f%% to %.1f%%: from %d to %d of %d cells.\n",
		r.Space, 100*r.Before.Share, 100*r.After.Share, r.Before.Occupied, r.After.Occupied, r.Cells)
	if r.Instances > gained {
		fmt.Fprintf(w, "Every empty cell that the search reached gets an instance. The cells with the fewest instances get the other %s.\n", count(r.Instances-gained, "instance"))
	} else if r.Reached > gained {
		fmt.Fprintf(w, "A larger --count would occupy %s.\n", count(r.Reached-gained, "further cell"))
	}
	fmt.Fprintf(w, "\n%s\n\n%s\n", strings.Join(spacedOut(r.Map), "\n"), fill.MapLegend)
	printRegions(w, r)
	for _, note := range r.Notes {
		fmt.Fprintln(w, note)
	}
	return nil
}

// spacedOut makes a map's cells about square, if it then still fits a terminal.
func spacedOut(lines []string) []string {
	spaced := make([]string, len(lines))
	for i, line := range lines {
		spaced[i] = strings.Join(strings.Split(line, ""), " ")
		if len(spaced[i]) > 120 {
			return lines
		}
	}
	return spaced
}

func printRegions(w io.Writer, r *fill.Report) {
	const shown = 8
	if len(r.Regions) == 0 {
		return
	}
	fmt.Fprintf(w, "\nThe search found no instance for %s, in %s. These regions are the largest:\n", count(r.Cells-r.Before.Occupied-r.Reached, "cell"), count(len(r.Regions), "region"))
	rows := newTable(w)
	fmt.Fprintln(rows, "cells\twhere\tz1\tz2\tnearest source\tan instance there has")
	for _, region := range r.Regions[:min(shown, len(r.Regions))] {
		fmt.Fprintf(rows, "%d\t%s\t%.1f\t%.1f\t%s\t%s\n", region.Cells, region.Where, region.Centre[0], region.Centre[1], region.Nearest, strings.Join(region.Needs, ", "))
	}
	rows.Flush()
}
