// Package quota holds the rules: whose limit a reading describes, what class an
// error is of, when a block starts and ends, and which account to use next.
// docs/rules.md states them in prose.
//
// It has no I/O and no clock. Time is log time, which callers move with
// [Pool.Advance].
package quota
