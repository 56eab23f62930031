package main

import (
	"context"
	"errors"
	"os"

	"github.com/quotalog/quotalog/internal/input/file"
	"github.com/quotalog/quotalog/pipeline"
)

// inputs is what a command reads.
type inputs struct {
	files []string
}

func (s *settings) inputs(context.Context, *diagnostics) (inputs, error) {
	if len(s.paths) == 0 {
		return inputs{files: []string{defaultArchive()}}, nil
	}
	return inputs{files: s.paths}, nil
}

func (in inputs) sources() []pipeline.Source {
	return []pipeline.Source{pipeline.Files(os.Stdin, in.files...)}
}

// anyReadable gives an error if every input is there and cannot be read.
func (in inputs) anyReadable() error {
	var errs []error
	for _, path := range in.files {
		if errs = append(errs, file.Check(path)); errs[len(errs)-1] == nil {
			return nil
		}
	}
	return errors.Join(append(errs, errors.New("nothing can be read"))...)
}
