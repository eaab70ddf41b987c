package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
)

func newRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Delete a sweep with all its revisions, runs and logs",
		Long: "Remove says what would be lost, and asks first. Bundles that were pulled stay as they are.\n" +
			"The ledger's file does not shrink until you run `solverfarm ledger compact`.",
		Example: "  solverfarm remove quickstart",
		Args:    cobra.ExactArgs(1),
	}
	yesFlag(cmd)
	asJSON := jsonFlag(cmd)
	clientFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return manage(cmd, func(m *farm.Manager) error { return remove(cmd, m, args[0], *asJSON) })
	}
	return cmd
}

func remove(cmd *cobra.Command, m *farm.Manager, name string, asJSON bool) error {
	contents, err := m.Contents(cmd.Context(), name)
	if err != nil {
		return err
	}
	err = confirm(cmd, "This deletes "+describeContents(contents)+".")
	if err != nil {
		return err
	}
	err = m.Remove(cmd.Context(), contents)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), contents)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Removed %s.\n", describeContents(contents))
	return err
}

func describeContents(c farm.Contents) string {
	text := fmt.Sprintf("the %s sweep %s", c.Sweep.State, c.Sweep.Name)
	if c.Sweep.Owner != "" {
		text += fmt.Sprintf(" (of %s in %s)", c.Sweep.Owner, c.Sweep.Folder)
	}
	if c.Revisions == 0 {
		return text + ", including all that `ledger check --repair` might save of it"
	}
	return fmt.Sprintf("%s, with %s, %s and %s", text, count(c.Revisions, "revision"), count(int64(c.Runs), "run"), count(int64(c.Logs), "log"))
}
