package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/usage"
)

func newLedgerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ledger",
		Short:   "Check, back up or compact the farm's ledger",
		Long:    "The ledger is the file that holds a farm's results. These commands work whether or not the coordinator is running.",
		Example: "  solverfarm ledger check",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usage.Errorf("say what to do with the ledger: check, backup FILE or compact")
		},
	}
	cmd.AddCommand(newCheckCommand(), newBackupCommand(), newCompactCommand())
	return cmd
}

var errDamageFound = errors.New("the ledger is damaged: `solverfarm ledger check --repair` saves all that is intact")

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Read the whole ledger, or a backup, and name what is damaged",
		Long: "With --repair, check writes a new ledger without the damaged parts, and keeps the old file beside it.\n" +
			"Runs that were lost count as never measured.",
		Example: "  solverfarm ledger check",
		Args:    cobra.MaximumNArgs(1),
	}
	repair := cmd.Flags().Bool("repair", false, "save all that is intact in a new ledger")
	asJSON := jsonFlag(cmd)
	clientFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return manage(cmd, func(m *farm.Manager) error { return check(cmd, m, *repair, *asJSON) })
		}
		if *repair {
			return usage.Errorf("--repair works on a farm: copy %s into an empty folder as ledger.db, and name that with --farm", args[0])
		}
		findings, err := farm.CheckBackup(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return printChecked(cmd.OutOrStdout(), findings, args[0], *asJSON)
	}
	return cmd
}

func check(cmd *cobra.Command, m *farm.Manager, repair, asJSON bool) error {
	progressOf(cmd).show("reading the ledger")
	findings, err := m.Compact(cmd.Context(), farm.CompactOptions{DryRun: true})
	if err != nil {
		return err
	}
	if !repair || len(findings.Damage) == 0 {
		return printChecked(cmd.OutOrStdout(), findings, "The ledger", asJSON)
	}
	progressOf(cmd).show("saving what is intact")
	findings, err = m.Compact(cmd.Context(), farm.CompactOptions{Repair: true})
	if err != nil {
		return err
	}
	return printFindings(cmd.OutOrStdout(), findings, asJSON, fmt.Sprintf("Saved %s. To measure the runs that a sweep has lost, submit it again.\n"+
		"The old file stays in the farm's folder, as ledger.db.damaged-TIME.", describeIntact(findings)))
}

func newBackupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the ledger as it is at one moment, and check the copy",
		Long: "The copy holds every sweep with its programs, runs and logs, but not the farm's keys.\n" +
			"To restore it, copy it into an empty folder as ledger.db, and name that folder with --farm.",
		Example: "  solverfarm ledger backup monday.db",
		Args:    cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd)
	clientFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := stopOnSignal(cmd, signalled)
		return manage(cmd, func(m *farm.Manager) error {
			progressOf(cmd).show("copying the ledger")
			findings, err := m.Backup(ctx, args[0])
			if err != nil {
				return orCause(ctx, err)
			}
			return printChecked(cmd.OutOrStdout(), findings, args[0], *asJSON)
		})
	}
	return cmd
}

func newCompactCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compact",
		Short: "Shrink the ledger by the space of removed sweeps",
		Long: "Compact rewrites the ledger, and keeps all results. With --keep, it drops each sweep's older revisions and the\n" +
			"runs that only those revisions can use. In that case it says what would be lost, and asks first.\n" +
			"The disk needs room for the new file beside the old one.",
		Example: "  solverfarm ledger compact\n  solverfarm ledger compact --keep 1",
		Args:    cobra.NoArgs,
	}
	revisions := cmd.Flags().Uint32("keep", 0, "keep only this `number` of each sweep's latest revisions (default all)")
	yesFlag(cmd)
	asJSON := jsonFlag(cmd)
	clientFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *revisions == 0 && cmd.Flags().Changed("keep") {
			return usage.Errorf("--keep must be at least 1: `solverfarm remove` deletes a whole sweep")
		}
		return manage(cmd, func(m *farm.Manager) error { return compact(cmd, m, *revisions, *asJSON) })
	}
	return cmd
}

func compact(cmd *cobra.Command, m *farm.Manager, revisions uint32, asJSON bool) error {
	if revisions > 0 {
		progressOf(cmd).show("reading the ledger")
		planned, err := m.Compact(cmd.Context(), farm.CompactOptions{Keep: revisions, DryRun: true})
		if err == nil && planned.DroppedRevisions > 0 {
			err = confirm(cmd, "Compacting deletes "+describeDropped(planned)+".")
		}
		if err != nil {
			return err
		}
	}
	progressOf(cmd).show("writing the new ledger")
	findings, err := m.Compact(cmd.Context(), farm.CompactOptions{Keep: revisions})
	if err != nil {
		return err
	}
	text := fmt.Sprintf("The ledger went from %s to %s, and holds %s.",
		humanize.IBytes(uint64(findings.Bytes)), humanize.IBytes(uint64(findings.BytesAfter)), describeIntact(findings))
	if findings.DroppedRevisions > 0 {
		text += " Dropped " + describeDropped(findings) + "."
	}
	return printFindings(cmd.OutOrStdout(), findings, asJSON, text)
}

func describeIntact(f farm.Findings) string {
	return count(f.Sweeps, "sweep") + " with " + count(int64(f.Runs), "run")
}

func describeDropped(f farm.Findings) string {
	return count(f.DroppedRevisions, "older revision") + " and " + count(int64(f.DroppedRuns), "run")
}

// printChecked fails if there is damage.
func printChecked(w io.Writer, findings farm.Findings, subject string, asJSON bool) error {
	if len(findings.Damage) > 0 {
		return cmp.Or(printFindings(w, findings, asJSON, "Intact: "+describeIntact(findings)+"."), errDamageFound)
	}
	return printFindings(w, findings, asJSON,
		fmt.Sprintf("%s is intact: %s in %s.", subject, describeIntact(findings), humanize.IBytes(uint64(findings.Bytes))))
}

func printFindings(w io.Writer, findings farm.Findings, asJSON bool, conclusion string) error {
	if asJSON {
		return printJSON(w, findings)
	}
	var text strings.Builder
	for _, damage := range findings.Damage {
		fmt.Fprintf(&text, "Damage in %s: %s\n", cmp.Or(damage.Sweep, "the file"), damage.What)
	}
	_, err := fmt.Fprintln(w, text.String()+conclusion)
	return err
}
