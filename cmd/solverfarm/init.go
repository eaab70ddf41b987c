package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/examples"
	"github.com/solverfarm/solverfarm/internal/usage"
)

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [EXAMPLE]",
		Short: "Write a sweep file to start from, and print its path",
		Long: "Init writes an example sweep, " + examples.Default + " unless another is named. It never replaces a file.\n" +
			"The examples are " + strings.Join(examples.Names(), ", ") + ".",
		Example: "  solverfarm init\n  solverfarm run quickstart.toml\n  solverfarm init mip --out mine.toml",
		Args:    cobra.MaximumNArgs(1),
	}
	out := cmd.Flags().String("out", "", "the `file` to write (default EXAMPLE.toml, in this folder)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := append(args, examples.Default)[0]
		text, err := examples.Sweep(name)
		if err != nil {
			return err
		}
		file := cmp.Or(*out, strings.TrimSuffix(path.Base(name), ".toml")+".toml")
		if err := writeNew(file, text); err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), file)
		return err
	}
	return cmd
}

func writeNew(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return usage.Errorf("%s exists, and is left as it is: name another file with --out", path)
	}
	if err != nil {
		return usage.Mark(err)
	}
	_, err = file.Write(text)
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}
