package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// yesFlag is for a command that calls confirm.
func yesFlag(cmd *cobra.Command) { cmd.Flags().BoolP("yes", "y", false, "do not ask for confirmation") }

// confirm says what would be lost, and fails unless the user agrees.
func confirm(cmd *cobra.Command, loss string) error {
	if flagText(cmd, "yes") == "true" {
		return nil
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s\nThis cannot be undone. Go on? [y/N]\n", loss)
	answer, err := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	switch {
	case answer == "y" || answer == "yes":
		return nil
	case err != nil:
		return usage.Errorf("nothing was changed, since there was no answer: use --yes to confirm from a script")
	}
	return errors.New("nothing was changed")
}
