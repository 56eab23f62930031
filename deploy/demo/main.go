// Command demo copies an archive in JSON lines, moved in time so that it ends now.
//
//	demo fixtures/incident.jsonl FOLDER/incident.jsonl
package main

import (
	"log"
	"os"
	"path/filepath"
	"time"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: demo FROM.jsonl TO.jsonl")
	}
	if err := run(os.Args[1], os.Args[2], time.Now()); err != nil {
		log.Fatal(err)
	}
}

func run(from, to string, now time.Time) error {
	// On a restart, a second incident would be laid over the one that Loki has.
	if _, err := os.Stat(to); err == nil {
		log.Printf("%s exists, and stays as it is", to)
		return nil
	}
	archive, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if archive, err = shift(archive, now); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.WriteFile(to, archive, 0o644)
}
