// Package stages holds quotalog's stages. Each is [log/slog] middleware, and
// passes any record that is no Codex event through unchanged.
//
// [Default] gives them in order:
//
//	Select     a line becomes a frame, or nothing; conversation ends here
//	Normalize  a frame becomes a [turn.Turn]; transports and headers end here
//	Reduce     the Turn gets its request's model, and one reading a limit family
//	Classify   its error gets a class, and its windows their kinds
//	Dedupe     a failure that several lines tell of counts once
//	Track      state is kept; changes of blocks and a snapshot a minute are added
//	Settle     a failed attempt counts as a failed request unless another follows
//	Usage      requests are added up by the minute
//	Forecast   sizes, forecasts, causes and the pool's state are filled in
//	Describe   all of these become entries
//	Guard      only declared codexlb.* fields stay on an entry
//
// Put a stage of your own after these to work on entries, or before Track to
// work on Turns. Stages have no clock, goroutine or I/O: time is the records',
// so the same input always gives the same entries.
package stages
