package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/pflag"

	"github.com/quotalog/quotalog/internal/cli/config"
	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/pipeline/loki"
	"github.com/quotalog/quotalog/stages"
)

// settings is what the command line and the config file say.
type settings struct {
	paths    []string
	accounts []stages.Account

	configFile, format, stateDir, listen, server, model string
	json, watch                                         bool
	lookback, history                                   model.Duration
	at                                                  moment
	loki                                                loki.Config
}

// flags gives the flags of all commands, since one config file serves them all.
func (s *settings) flags() *pflag.FlagSet {
	f := flag.NewFlagSet("", flag.ContinueOnError)
	f.StringVar(&s.configFile, "config.file", "", "YAML `file` with accounts, and any flag's setting")
	f.Func("format", "`console` or json; console, unless entries go to Loki", func(text string) error {
		if s.format = strings.ToLower(text); s.format != "console" && s.format != "json" {
			return errors.New("use console or json")
		}
		return nil
	})
	f.StringVar(&s.stateDir, "state.dir", "", "`folder` for the position and state; by default in $XDG_STATE_HOME")
	f.StringVar(&s.listen, "http.listen", "", "serve /metrics, /ready and the API at this `address`; :9464 is loopback")
	s.lookback = model.Duration(quota.Horizon)
	f.Var(&s.lookback, "lookback", "leave out hourly files older than this `age`")
	f.StringVar(&s.server, "server", "", "ask the tail at this `URL`, in place of reading paths")
	f.Var(&s.at, "at", "the `time` to answer for: now, end (of the input) or RFC 3339")
	f.StringVar(&s.model, "model", "", "the `model` to use")
	f.BoolVar(&s.json, "json", false, "print entries as JSON")
	f.Var(&s.history, "history", "show when each account was blocked in this `span`, such as 7d")
	f.BoolVar(&s.watch, "watch", false, "keep the screen current")
	s.loki.RegisterFlags(f)

	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	all.AddGoFlagSet(f)
	all.Lookup("history").DefValue = ""
	return all
}

func parse(c *command, args []string) (*settings, error) {
	s := &settings{}
	all := s.flags()
	flags := subset(all, c.groups...)
	if err := flags.Parse(args); err != nil {
		return nil, explainFlag(c, err, all, flags)
	}
	s.paths = flags.Args()
	if s.server != "" && len(s.paths) > 0 {
		return nil, errors.New("give either --server or paths")
	}
	if s.configFile != "" {
		file, err := config.Load(s.configFile, all)
		if err != nil {
			return nil, err
		}
		if s.accounts = file.Accounts; len(s.paths) == 0 {
			s.paths = file.Paths
		} else {
			s.server = ""
		}
	}
	if time.Duration(s.history) > quota.Horizon {
		return nil, errors.New("--history reaches back 32d at most")
	}
	if len(s.paths) == 0 && !strings.HasPrefix(c.arguments, "[") {
		return nil, fmt.Errorf("name what to read, as in: quotalog %s %s", c.name, c.examples[0])
	}
	if len(s.paths) == 0 {
		s.paths = []string{defaultArchive()}
	}
	return s, nil
}

// explainFlag points from a mistyped flag to the right one. It quotes no
// value, since that could be a secret.
func explainFlag(c *command, err error, all, flags *pflag.FlagSet) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return fmt.Errorf("%w\nSee quotalog %s --help.", err, c.name) //nolint:revive,staticcheck // a sentence for the user
	}
	name, dashes := unknown.GetSpecifiedName(), "--"
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		name, _, _ = strings.Cut(letters, "=")
		dashes = "-"
	}
	var known []string
	flags.VisitAll(func(f *pflag.Flag) { known = append(known, "--"+f.Name) })
	hint := config.Suggest("--"+name, known)
	if all.Lookup(name) != nil && !slices.Contains(known, "--"+name) {
		hint = "; it belongs to another command"
	}
	return fmt.Errorf("%s has no flag %q%s\nSee quotalog %s --help.", c.name, dashes+name, hint, c.name) //nolint:revive,staticcheck // as above
}

// moment is the value of --at. The zero value means now.
type moment struct {
	end  bool
	time time.Time
}

func (m *moment) isNow() bool { return *m == moment{} }

func (*moment) String() string { return "now" }

func (m *moment) Set(text string) (err error) {
	switch text = strings.ToUpper(strings.TrimSpace(text)); text {
	case "NOW", "END":
		*m = moment{end: text == "END"}
	default:
		*m = moment{}
		if m.time, err = time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1)); err != nil {
			return errors.New("use now, end, or a time with its zone such as 2026-09-12T08:00:00Z")
		}
	}
	return nil
}
