package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quotalog/quotalog/internal/cli/config"
	"github.com/quotalog/quotalog/stages/field"
)

const aboutPaths = `A PATH is codex-lb's data folder, its store.db or database URL, a folder of
archives, a .jsonl.gz or .jsonl file, its application log, or - for standard
input. With none, quotalog finds the store and the archive as codex-lb does.`

func rootCommand(diag *diagnostics) *cobra.Command {
	root := &cobra.Command{
		Use: "quotalog", Version: buildVersion(),
		Long:    "quotalog says which Codex accounts behind codex-lb are out of quota.\n\n" + aboutPaths,
		Example: "  quotalog status\n  quotalog tail --loki.url http://localhost:3100",
		Args:    cobra.ArbitraryArgs, RunE: noCommand,
		SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2,
	}
	root.SetVersionTemplate("quotalog {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlag)
	cobra.EnableCommandSorting = false
	for _, c := range []command{statusCommand, nextCommand, reportCommand, replayCommand, tailCommand, probeCommand} {
		root.AddCommand(c.build(diag))
	}
	root.AddCommand(notifyTestCommand(diag))
	root.AddCommand(&cobra.Command{Use: "version", Hidden: true, Run: func(*cobra.Command, []string) { fmt.Println("quotalog", root.Version) }})
	return root
}

// noCommand quotes only a plain word, since anything else could be a URL with a password.
func noCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		_, _ = fmt.Fprint(os.Stderr, root.UsageString())
		return usagef("name a command")
	}
	if _, err := os.Stat(args[0]); err == nil || !field.Word.Allows(strings.ToLower(args[0])) {
		return usagef("the command comes first, as in: quotalog status PATH\nSee quotalog --help.")
	}
	hint := ""
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		hint = fmt.Sprintf("; did you mean %q?", near[0])
	}
	return usagef("there is no command %q%s\nSee quotalog --help.", args[0], hint)
}

// command is one that reads codex-lb's records.
type command struct {
	name, summary string
	examples      []string
	// flags names its flags. A name that ends in a dot is a prefix.
	flags []string
	run   func(context.Context, *settings, *diagnostics) error
}

func (c command) build(diag *diagnostics) *cobra.Command {
	s := &settings{}
	all := s.flags()
	cmd := &cobra.Command{
		Use: c.name + " [PATH...]", Short: c.summary, Long: c.summary + ".\n\n" + aboutPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := s.complete(paths, all); err != nil {
				return usageError{err}
			}
			return c.run(cmd.Context(), s, diag)
		},
	}
	for _, example := range c.examples {
		cmd.Example += strings.TrimRight(fmt.Sprintf("\n  quotalog %s %s", c.name, example), " ")
	}
	cmd.Example = strings.TrimPrefix(cmd.Example, "\n")
	cmd.Flags().SortFlags = false
	for _, name := range append([]string{"config.file", "no-store"}, c.flags...) {
		all.VisitAll(func(f *pflag.Flag) {
			if f.Name == name || strings.HasSuffix(name, ".") && strings.HasPrefix(f.Name, name) {
				cmd.Flags().AddFlag(f)
			}
		})
	}
	return cmd
}

// explainFlag points from a mistyped flag to the right one. It quotes no
// value, since that could be a secret.
func explainFlag(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		err = fmt.Errorf("--%s cannot have that value: %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return usagef("%w\nSee %s --help.", err, cmd.CommandPath())
	}
	name, dashes := unknown.GetSpecifiedName(), "--"
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		name, _, _ = strings.Cut(letters, "=")
		dashes = "-"
	}
	var known []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { known = append(known, "--"+f.Name) })
	hint := config.Suggest("--"+name, known)
	if new(settings).flags().Lookup(name) != nil && cmd.Flags().Lookup(name) == nil {
		hint = "; it belongs to another command"
	}
	return usagef("%s has no flag %q%s\nSee %s --help.", cmd.Name(), dashes+name, hint, cmd.CommandPath())
}
