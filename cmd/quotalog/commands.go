package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

type command struct {
	name, arguments, summary string
	examples                 []string
	groups                   []flagGroup
	run                      func(context.Context, *settings, *diagnostics) error
}

// flagGroup names flags that the help lists together. A name that ends in a dot is a prefix.
type flagGroup struct {
	title string
	names []string
}

var (
	lokiFlags = []flagGroup{
		{"Loki", []string{"loki.url", "loki.tenant-id", "loki.external-labels", "loki.max-age"}},
		{"Loki: authentication and TLS", []string{"loki.username", "loki.password-file", "loki.bearer-token-file", "loki.tls."}},
		{"Loki: retries and batches", []string{
			"loki.timeout", "loki.retry-for", "loki.max-retries", "loki.min-backoff", "loki.max-backoff", "loki.batch-size-bytes",
		}},
	}
	questionFlags = flagGroup{"Input", []string{"server", "at", "lookback", "config.file"}}
)

var commands = []command{
	{
		name: "replay", arguments: "PATH...", summary: "read to the end, and print or push the entries", run: runReplay,
		examples: []string{"~/.codex-lb/conversation-archive", "--loki.url http://localhost:3100 replica-1/ replica-2/", "--format json - < event.json"},
		groups:   append([]flagGroup{{"Flags", []string{"format", "config.file"}}}, lokiFlags...),
	},
	{
		name: "tail", arguments: "[PATH...]", summary: "follow live logs, and resume after a restart", run: runTail,
		examples: []string{"", "--loki.url http://localhost:3100 --http.listen :9464", "--state.dir /var/lib/quotalog archive/ app.log"},
		groups:   append([]flagGroup{{"Flags", []string{"format", "state.dir", "http.listen", "lookback", "config.file"}}}, lokiFlags...),
	},
	{
		name: "status", arguments: "[PATH...]", summary: "show who is blocked, by which window, and until when", run: runStatus,
		examples: []string{"--watch", "--at end --history 7d archive/", "--server localhost:9464 --json"},
		groups:   []flagGroup{questionFlags, {"Output", []string{"json", "history", "watch"}}},
	},
	{
		name: "next", arguments: "[PATH...]", summary: "print the account to use; exit 3 if none is free", run: runNext,
		examples: []string{"--model gpt-5.5 archive/", "--server localhost:9464 --model gpt-5.3-codex-spark"},
		groups:   []flagGroup{{"Flags", []string{"model", "json"}}, questionFlags},
	},
	{
		name: "probe", arguments: "PATH...", summary: "report what quotalog does not understand; exit 3 on drift", run: runProbe,
		examples: []string{"~/.codex-lb/conversation-archive"},
		groups:   []flagGroup{{"Flags", []string{"config.file"}}},
	},
}

const aboutPaths = "A PATH is a folder of archives, a .jsonl.gz or .jsonl file, codex-lb's\napplication log, or - for standard input.\n"

func overview() string {
	var out strings.Builder
	out.WriteString("quotalog says which Codex accounts behind codex-lb are out of quota.\n\nUsage: quotalog COMMAND [flags] [PATH...]\n\nCommands:\n")
	for _, c := range commands {
		fmt.Fprintf(&out, "  %-7s %s\n", c.name, c.summary)
	}
	out.WriteString("\n" + aboutPaths + "\nExamples:\n" +
		"  quotalog status ~/.codex-lb/conversation-archive\n" +
		"  quotalog tail --loki.url http://localhost:3100\n\n" +
		"quotalog COMMAND --help lists a command's flags, and --version gives the version.\n")
	return out.String()
}

func (c *command) help() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Usage: quotalog %s [flags] %s\n\n%s%s.\n%s", c.name, c.arguments, strings.ToUpper(c.summary[:1]), c.summary[1:], aboutPaths)
	if strings.HasPrefix(c.arguments, "[") {
		out.WriteString("With no path, codex-lb's default folder is read.\n")
	}
	out.WriteString("\nExamples:\n")
	for _, example := range c.examples {
		out.WriteString(strings.TrimRight(fmt.Sprintf("  quotalog %s %s", c.name, example), " ") + "\n")
	}
	all := new(settings).flags()
	for _, g := range c.groups {
		fmt.Fprintf(&out, "\n%s:\n%s", g.title, strings.ReplaceAll("\n"+subset(all, g).FlagUsagesWrapped(104), "\n    ", "\n")[1:])
	}
	return out.String()
}

// subset gives the flags in groups. They share their values with all.
func subset(all *pflag.FlagSet, groups ...flagGroup) *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags, flags.Usage = false, func() {}
	for _, g := range groups {
		for _, name := range g.names {
			all.VisitAll(func(f *pflag.Flag) {
				if f.Name == name || strings.HasSuffix(name, ".") && strings.HasPrefix(f.Name, name) {
					flags.AddFlag(f)
				}
			})
		}
	}
	return flags
}
