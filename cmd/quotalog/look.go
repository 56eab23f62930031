package main

import (
	"context"
	"strings"
	"time"

	"github.com/grafana/dskit/services"

	"github.com/quotalog/quotalog/internal/daemon"
	"github.com/quotalog/quotalog/stages/pool"
)

const lookEvery = time.Second

// look is the pool at one moment, if there is one to show, and what else the user has to know.
type look struct {
	snapshot          *pool.Snapshot
	unreadable, notes []string
}

// keepLooking follows the input or asks the server, and calls use each second until ctx ends.
func (s *settings) keepLooking(ctx context.Context, diag *diagnostics, use func(look) error) error {
	var parts []services.Service
	take := s.lookAtServer
	if s.server == "" {
		in, err := s.request(diag).Await(ctx)
		if err != nil {
			return err
		}
		if !s.lookback.given {
			in.FocusArchive(ctx, time.Now())
		}
		opts := s.daemonOptions(&in, diag)
		opts.Lookback += time.Duration(s.history)
		d := daemon.New(opts)
		parts, take = d.Services(), func(context.Context) look { return lookAtDaemon(d) }
	}
	step := func(ctx context.Context) error {
		if l := take(ctx); ctx.Err() == nil {
			return use(l)
		}
		return nil
	}
	return runServices(ctx, append(parts, services.NewTimerService(lookEvery, step, step, nil))...)
}

func (s *settings) lookAtServer(ctx context.Context) look {
	snapshot, err := s.askServer(ctx)
	if err != nil {
		return look{snapshot: snapshot, unreadable: strings.Split(err.Error(), "\n")}
	}
	return look{snapshot: snapshot}
}

func lookAtDaemon(d *daemon.Daemon) look {
	// A small input is read at once, and the first look should show it.
	v := d.View()
	for began := time.Now(); !v.Ready && time.Since(began) < lookEvery; v = d.View() {
		time.Sleep(lookEvery / 50)
	}
	if !v.Ready {
		return look{unreadable: v.Unreadable, notes: append(v.Notes, "reading: "+amount(v.Read))}
	}
	return look{&v.Snapshot, v.Unreadable, v.Notes}
}
