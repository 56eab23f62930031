// Package metrics offers tail's view as OpenTelemetry metrics, for Prometheus
// to scrape and over OTLP. Every value is read at collection, so a series ends
// with the thing that it describes.
package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/grafana/dskit/services"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/metric"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/quotalog/quotalog/internal/daemon"
)

// Metrics is the meter provider, with its exporters.
type Metrics struct {
	// Handler serves the Prometheus text format.
	http.Handler
	provider *sdk.MeterProvider
}

// New sets the instruments up. It exports over OTLP if the OTEL_* variables ask for that.
func New(ctx context.Context, view func() daemon.View, version string, onProblem func(error)) (*Metrics, error) {
	quiet(onProblem)
	registry := prometheus.NewRegistry()
	scraped, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo())
	if err != nil {
		return nil, err
	}
	// Without an instance, replicas that export over OTLP would write to the same series.
	host, _ := os.Hostname()
	about, err := resource.New(ctx, resource.WithAttributes(
		attribute.String("service.name", "quotalog"), attribute.String("service.version", version), attribute.String("service.instance.id", host),
	), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	// The schema's caps bound the series, so the SDK's own limit is off.
	options := []sdk.Option{sdk.WithReader(scraped), sdk.WithResource(about), sdk.WithCardinalityLimit(0)}
	if exporter, err := otlpExporter(ctx); err != nil {
		return nil, err
	} else if exporter != nil {
		options = append(options, sdk.WithReader(sdk.NewPeriodicReader(exporter)))
	}
	m := &Metrics{promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), sdk.NewMeterProvider(options...)}
	return m, register(m.provider.Meter("quotalog"), view)
}

// Service exports once more when it is stopped.
func (m *Metrics) Service() services.Service {
	return services.NewIdleService(nil, func(error) error {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if err := m.provider.Shutdown(ctx); err != nil {
			otel.Handle(err)
		}
		return nil
	}).WithName("metrics")
}

func otlpExporter(ctx context.Context) (sdk.Exporter, error) {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_METRICS_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	exporters := strings.ToLower(os.Getenv("OTEL_METRICS_EXPORTER"))
	wanted := strings.Contains(exporters, "otlp") || exporters == "" && setting("ENDPOINT") != ""
	if !wanted || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return nil, nil
	}
	switch protocol := setting("PROTOCOL"); protocol {
	case "grpc":
		return otlpmetricgrpc.New(ctx)
	case "", "http/protobuf":
		return otlpmetrichttp.New(ctx)
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q; use grpc or http/protobuf", protocol)
	}
}

func register(meter metric.Meter, view func() daemon.View) (err error) {
	instruments := map[*Instrument]metric.Float64Observable{}
	var all []metric.Observable
	for _, m := range Instruments() {
		if about := metric.WithDescription(m.Meaning); m.Counter {
			instruments[m], err = meter.Float64ObservableCounter(m.Name, about)
		} else {
			instruments[m], err = meter.Float64ObservableGauge(m.Name, about)
		}
		if err != nil {
			return err
		}
		all = append(all, instruments[m])
	}
	limits := newCaps()
	_, err = meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		v := view()
		for key, value := range limits.apply(collect(&v)) {
			o.ObserveFloat64(instruments[key.metric], value, metric.WithAttributeSet(key.attributes()))
		}
		return nil
	}, all...)
	return err
}

// quiet replaces the SDK's own messages, which can quote a header's token or a
// collector's answer.
func quiet(onProblem func(error)) {
	otel.SetLogger(logr.Discard())
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(error) {
		onProblem(errors.New("cannot export metrics over OTLP; check the collector and the OTEL_EXPORTER_OTLP_* variables"))
	}))
}
