package loki

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/grafana/dskit/backoff"
	lokiclient "github.com/grafana/loki-client-go/loki"
	"github.com/prometheus/common/config"
	"github.com/prometheus/common/model"
)

// The variables that hold secrets, where no file is named.
const (
	passwordVariable = "QUOTALOG_LOKI_PASSWORD"
	tokenVariable    = "QUOTALOG_LOKI_BEARER_TOKEN"
)

const (
	pushPath     = "/loki/api/v1/push"
	maxBatchSize = 1 << 20
	// Loki takes 15 labels by default, and three are ours.
	maxExternalLabels = 12
)

// Config says where and how to push. Start from [NewConfig].
type Config struct {
	// URL is Loki's base URL, or its full push URL.
	URL string
	// Client has the tenant, timeout, backoff, batch size, extra labels, TLS and
	// authentication. Its URL, BatchWait and EncodeJson are not used.
	Client lokiclient.Config
	// Username asks for basic authentication, with the password in PasswordFile
	// or else in QUOTALOG_LOKI_PASSWORD.
	Username, PasswordFile string
	// BearerTokenFile holds a token; QUOTALOG_LOKI_BEARER_TOKEN may instead.
	BearerTokenFile string
	// MaxAge is the age past which entries are not sent; 0 sends all.
	MaxAge time.Duration
	// RetryFor is how long one push is tried.
	RetryFor time.Duration
	// StreamRate is the bytes a second above which Loki splits a stream, its
	// shard_streams.desired_rate. The sink stays below it; 0 sets no pace.
	StreamRate int
	// FlushWait is how long Loki may take to show old entries that it was given
	// just before this sink was made.
	FlushWait time.Duration

	// Follow suits a service: a push is tried until it succeeds, even with
	// wrong credentials, and on a first start history past MaxAge is no loss.
	Follow bool
	// OnProblem, if set, hears of failed tries and refusals, from any goroutine.
	OnProblem func(error)
}

// NewConfig gives the defaults for a URL.
func NewConfig(url string) Config {
	var c Config
	c.RegisterFlags(flag.NewFlagSet("", flag.ContinueOnError))
	c.URL = url
	return c
}

// RegisterFlags sets the defaults, and adds the loki.* flags to f.
func (c *Config) RegisterFlags(f *flag.FlagSet) {
	client := flag.NewFlagSet("", flag.ContinueOnError)
	c.Client.RegisterFlags(client)
	c.Client.BackoffConfig.MinBackoff = 100 * time.Millisecond
	c.Client.BackoffConfig.MaxBackoff = 3 * time.Second
	c.Client.BackoffConfig.MaxRetries = 0
	adopt := func(name, usage string) { f.Var(client.Lookup("client."+name).Value, "loki."+name, usage) }

	f.StringVar(&c.URL, "loki.url", "", "push to the Loki at this base or push `URL`")
	adopt("tenant-id", "the `tenant` to push as")
	adopt("external-labels", "more stream labels, as `a=1,b=2`")
	f.StringVar(&c.Username, "loki.username", "", "basic auth `user`; the password is in $"+passwordVariable)
	f.StringVar(&c.PasswordFile, "loki.password-file", "", "`file` with that password")
	f.StringVar(&c.BearerTokenFile, "loki.bearer-token-file", "", "`file` with a bearer token, or set $"+tokenVariable)
	tls := &c.Client.Client.TLSConfig
	f.StringVar(&tls.CAFile, "loki.tls.ca-file", "", "`file` with the CA that signed Loki's certificate")
	f.StringVar(&tls.CertFile, "loki.tls.cert-file", "", "`file` with a client certificate")
	f.StringVar(&tls.KeyFile, "loki.tls.key-file", "", "`file` with its key")
	f.StringVar(&tls.ServerName, "loki.tls.server-name", "", "the `name` to expect in Loki's certificate")
	f.BoolVar(&tls.InsecureSkipVerify, "loki.tls.insecure-skip-verify", false, "accept any certificate")
	f.DurationVar(&c.MaxAge, "loki.max-age", 7*24*time.Hour, "skip entries older than this `age`; 0 sends all")
	f.DurationVar(&c.RetryFor, "loki.retry-for", 15*time.Second, "`time` after which replay gives up on a push")
	f.IntVar(&c.StreamRate, "loki.stream-rate-bytes", 1536<<10, "most `bytes` a second for one stream, as Loki's desired_rate; 0 is any")
	f.DurationVar(&c.FlushWait, "loki.flush-wait", time.Minute, "longest `time` to wait for Loki to show what an earlier run sent")
	adopt("timeout", "`time` to wait for one answer")
	adopt("min-backoff", "`time` before the first retry")
	adopt("max-backoff", "longest `time` between retries")
	adopt("max-retries", "`tries` after which replay gives up on a push; 0 is any number")
	adopt("batch-size-bytes", "largest request, in `bytes`")
}

// expired reports whether an entry of this time is past MaxAge.
func (c *Config) expired(t time.Time) bool { return c.MaxAge > 0 && time.Since(t) > c.MaxAge }

// backoff gives the pauses between tries; 0 tries is any number.
func (c *Config) backoff(ctx context.Context, tries int) *backoff.Backoff {
	settings := c.Client.BackoffConfig
	return backoff.New(ctx, backoff.Config{MinBackoff: settings.MinBackoff, MaxBackoff: settings.MaxBackoff, MaxRetries: tries})
}

// endpoint gives the push URL. Its errors never quote the URL, which may hold a password.
func (c *Config) endpoint() (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(c.URL))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("loki.url must look like http://localhost:3100")
	}
	if u.Path = strings.TrimRight(u.Path, "/"); !strings.HasSuffix(u.Path, "/push") {
		u.Path += pushPath
	}
	u.RawPath = ""
	return u, nil
}

func (c *Config) validate() error {
	if c.Client.BatchSize < 1 || c.Client.BatchSize > maxBatchSize {
		return fmt.Errorf("loki.batch-size-bytes must be from 1 to %d", maxBatchSize)
	}
	if c.Client.Timeout <= 0 || c.RetryFor <= 0 || c.Client.BackoffConfig.MinBackoff <= 0 {
		return errors.New("loki.timeout, loki.retry-for and loki.min-backoff must be above 0")
	}
	if c.StreamRate < 0 || c.FlushWait < 0 {
		return errors.New("loki.stream-rate-bytes and loki.flush-wait cannot be below 0")
	}
	if strings.ContainsFunc(c.Client.TenantID, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("loki.tenant-id must be printable ASCII with no spaces")
	}
	if len(c.Client.ExternalLabels.LabelSet) > maxExternalLabels {
		return fmt.Errorf("loki.external-labels has more than %d labels, which Loki would refuse", maxExternalLabels)
	}
	for name := range c.Client.ExternalLabels.LabelSet {
		ours := name == serviceLabel || strings.HasPrefix(string(name), "codexlb_") || strings.HasPrefix(string(name), "__")
		if ours || !model.LegacyValidation.IsValidLabelName(string(name)) {
			return fmt.Errorf("loki.external-labels cannot set %q: a name has letters, digits and _, "+
				"and service_name, codexlb_* and __* are taken", name)
		}
	}
	return nil
}

// httpClient builds the client, and moves any credentials in u into it.
func (c *Config) httpClient(u *url.URL) (*http.Client, error) {
	settings := c.Client.Client
	// A redirect to a login page would turn the push into a GET that succeeds.
	settings.FollowRedirects = false
	settings.ProxyFromEnvironment = settings.ProxyURL.URL == nil

	inURL, _ := u.User.Password()
	if user := cmp.Or(c.Username, u.User.Username()); user != "" {
		settings.BasicAuth = &config.BasicAuth{Username: user, PasswordFile: c.PasswordFile}
		if c.PasswordFile == "" {
			settings.BasicAuth.Password = config.Secret(cmp.Or(secret(passwordVariable), inURL))
		}
	} else if c.PasswordFile != "" {
		return nil, errors.New("loki.password-file needs loki.username")
	}
	u.User = nil
	if c.BearerTokenFile != "" {
		settings.Authorization = &config.Authorization{CredentialsFile: c.BearerTokenFile}
	} else if token := secret(tokenVariable); token != "" {
		settings.Authorization = &config.Authorization{Credentials: config.Secret(token)}
	}

	for name, file := range map[string]string{"loki.password-file": c.PasswordFile, "loki.bearer-token-file": c.BearerTokenFile} {
		// The name is left out, in case the secret itself was given in its place.
		if _, err := os.ReadFile(file); file != "" && err != nil {
			return nil, fmt.Errorf("%s cannot be read: %w", name, errors.Unwrap(err))
		}
	}
	if err := settings.Validate(); err != nil {
		return nil, fmt.Errorf("settings for Loki: %w", err)
	}
	return config.NewClientFromConfig(settings, "quotalog")
}

func secret(variable string) string { return strings.TrimSpace(os.Getenv(variable)) }
