package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/quotalog/quotalog/internal/cli/config"
	"github.com/quotalog/quotalog/stages"
)

func load(t *testing.T, text string, args ...string) (config.File, map[string]string, error) {
	t.Helper()
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.String("loki.url", "", "")
	flags.String("loki.tenant-id", "", "")
	flags.String("loki.external-labels", "", "")
	flags.Duration("loki.timeout", 0, "time to wait")
	flags.Bool("loki.tls.insecure", false, "")
	require.NoError(t, flags.Parse(args))
	path := filepath.Join(t.TempDir(), "q.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	file, err := config.Load(path, flags)
	values := map[string]string{}
	flags.VisitAll(func(f *pflag.Flag) { values[f.Name] = f.Value.String() })
	return file, values, err
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	const text = `# comment
loki:
  url: http://from-file
  Tenant_ID: 007
  external-labels: {env: prod, note: "a,b"}
  timeout:
loki.tls.insecure: yes
paths: [archive]
accounts:
  - id: AAAAAAAA-0000-4000-8000-000000000001_E0D47CA1
    name: Équipe 1
  - {id: b, seat: 01234567-0000, ignore: true}
  - id: 3F2B8C1E/89ABCDEF
  - id: local_0123456789ab
`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), utf16, "---\n" + text + "\n---\n"} {
		file, values, err := load(t, saved, "--loki.url=http://from-flag")
		require.NoError(t, err)
		assert.Equal(t, config.File{Paths: []string{"archive"}, Accounts: []stages.Account{
			{ID: "aaaaaaaa-0000-4000-8000-000000000001", Name: "Équipe 1"}, {ID: "b", Seat: "01234567", Ignore: true},
			{ID: "3f2b8c1e", Seat: "89abcdef"}, {ID: "local_0123456789ab"},
		}}, file)
		assert.Equal(t, map[string]string{
			"loki.url": "http://from-flag", "loki.tenant-id": "007", "loki.external-labels": `env=prod,"note=a,b"`, "loki.timeout": "0s", "loki.tls.insecure": "true",
		}, values)
	}
	_, _, err = load(t, "# nothing yet\n")
	assert.NoError(t, err)
}

func TestErrorsNameTheLineAndQuoteNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"\nloki:\n  ulr: SECRET":                           `q.yaml: line 3: unknown key "loki.ulr"; did you mean "loki.url"?`,
		"loki.url: a\nloki: {url: SECRET}":                 "line 2: loki.url is already set on line 1",
		"loki.timeout: SECRET":                             "line 1: loki.timeout cannot have that value",
		"loki.url: [SECRET]":                               "line 1: loki.url takes a single value",
		"loki: SECRET":                                     "line 1: expected lines of the form key: value",
		"loki:\n\turl: SECRET":                             "line 2: found character that cannot start any token, such as a tab",
		"accounts:\n  a: SECRET":                           "line 2: accounts must be a list",
		"accounts:\n  - id: a\n    nam: SECRET":            `line 3: unknown key "nam"; did you mean "name"?`,
		"accounts:\n  - id: a\n    name: SECRET@b.example": "line 3: name goes into every entry",
		"accounts:\n  - id: SECRET@b.example":              "line 2: id must be",
		"accounts:\n  - name: a":                           "line 2: the account has no id",
		"accounts:\n  - id: a\n  - id: a":                  "line 3: this account is already listed on line 2",
		"accounts:\n  - {id: a, ignore: SECRET}":           "line 2: ignore must be true or false",
		strings.Repeat("#\n", 3<<20):                       "4 MiB at most",
	} {
		_, _, err := load(t, text)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}
