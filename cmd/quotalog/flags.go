package main

import (
	"errors"
	"flag"
	"strings"
	"time"

	"github.com/quotalog/quotalog/internal/cli/inputs"

	"github.com/prometheus/common/model"
	"github.com/spf13/pflag"

	"github.com/quotalog/quotalog/internal/cli/config"
	"github.com/quotalog/quotalog/internal/cli/moment"
	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/loki"
	"github.com/quotalog/quotalog/pipeline/notify"
	"github.com/quotalog/quotalog/stages"
)

// settings is what the command line and the config file say.
type settings struct {
	paths    []string
	accounts []stages.Account

	configFile, format, stateDir, listen, server, model, tap string
	json, watch, wait, noStore, all                          bool
	lookback                                                 lookback
	history                                                  model.Duration
	at, since                                                moment.Value
	loki                                                     loki.Config
	notify                                                   notify.Config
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
	f.Var(&s.lookback, "lookback", "leave out hourly files and stored rows older than this `age` (default 32d)")
	f.StringVar(&s.server, "server", "", "ask the tail at this `URL`, in place of reading paths")
	f.BoolVar(&s.noStore, "no-store", false, "read codex-lb's database only if a path names it")
	f.StringVar(&s.tap, "tap", "", "print what leaves this `stage`, in place of the entries")
	f.Var(&s.at, "at", "the `time` to answer for, such as 14:05, 2h (ago), 2026-09-12, or end (of the input)")
	f.Var(&s.since, "since", "start at this `time`, such as 14:05, 7d (ago) or 2026-09-12")
	f.BoolVar(&s.wait, "wait", false, "wait until an account is free")
	f.StringVar(&s.model, "model", "", "the `model` to use")
	f.BoolVar(&s.json, "json", false, "print JSON")
	f.Var(&s.history, "history", "show when each account was blocked in this `span`, such as 7d")
	f.BoolVar(&s.all, "all", false, "list every outage, account, key, client and model")
	f.BoolVar(&s.watch, "watch", false, "keep the screen current")
	s.loki.RegisterFlags(f)
	s.notify.RegisterFlags(f)

	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	all.AddGoFlagSet(f)
	all.Lookup("history").DefValue = ""
	return all
}

// complete adds the paths and the config file to what the flags have set.
func (s *settings) complete(paths []string, all *pflag.FlagSet) error {
	if s.paths = paths; s.server != "" && len(paths) > 0 {
		return errors.New("give either --server or paths")
	}
	if s.configFile != "" {
		file, err := config.Load(s.configFile, all)
		if err != nil {
			return err
		}
		if s.accounts = file.Accounts; len(paths) == 0 {
			s.paths = file.Paths
		} else {
			s.server = ""
		}
	}
	if time.Duration(s.history) > quota.Horizon {
		return errors.New("--history reaches back 32d at most")
	}
	if s.tap != "" {
		_, err := pipeline.InsertAfter(stages.Default(stages.Options{}), s.tap)
		return err
	}
	return nil
}

func (s *settings) request(diag *diagnostics) inputs.Request {
	return inputs.Request{Paths: s.paths, NoStore: s.noStore, OnProblem: diag.problem}
}

// lookback is an age that knows whether it was given.
type lookback struct {
	age   model.Duration
	given bool
}

func (*lookback) String() string { return "" }

func (l *lookback) Set(text string) error {
	l.given = true
	return l.age.Set(text)
}

// orHorizon is never 0, which to a source would mean all.
func (l *lookback) orHorizon() time.Duration {
	if !l.given {
		return quota.Horizon
	}
	return max(time.Duration(l.age), time.Second)
}
