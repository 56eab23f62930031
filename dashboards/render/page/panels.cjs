// Stand-ins for Grafana's panels, which are not in its libraries. Tiles, tables and graphs
// are thin wrappers of the components that are. The timeline and the log are drawn here.
const React = require('react');
const { FieldType, LoadingState, applyNullInsertThreshold, cacheFieldDisplayNames, dateTimeFormat, formattedValueToString, getFieldDisplayName, getFieldDisplayValues } = require('@grafana/data');
const { BigValue, TimeSeries, VizRepeater, useTheme2 } = require('@grafana/ui');
const { TableNG } = require('@grafana/ui/unstable');

function Stat({ data, options, fieldConfig, replaceVariables, width, height }) {
  const theme = useTheme2();
  const values = getFieldDisplayValues({ data: data.series, reduceOptions: options.reduceOptions, fieldConfig, replaceVariables, theme });
  const longest = (part) => values.map(({ display }) => part(display) ?? '').reduce((a, b) => (b.length > a.length ? b : a));
  return (
    <VizRepeater
      {...{ width, height, source: data, orientation: options.orientation, autoGrid: true, itemSpacing: 3, renderCounter: 0 }}
      getValues={() => values}
      getAlignmentFactors={() => ({ title: longest((d) => d.title), text: longest(formattedValueToString) })}
      renderValue={({ value, ...size }) => (
        <div data-value data-color={value.display.color}>
          <BigValue {...options} {...size} value={value.display} theme={theme} disableWideLayout={!options.wideLayout} />
        </div>
      )}
    />
  );
}

function Table({ data, options, width, height }) {
  return <TableNG data={data.series[0]} {...{ width, height }} cellHeight={options.cellHeight} enableVirtualization={false} />;
}

function Graph({ data, options, timeRange, timeZone, width, height }) {
  const series = data.series.map((frame) => {
    const value = frame.fields[1];
    return { name: getFieldDisplayName(value, frame, data.series), color: value.display(0).color };
  });
  // A missing step is a gap. A series' colour follows its field's name here, not its shown name.
  const frames = React.useMemo(
    () =>
      data.series.map((frame, i) => {
        const filled = applyNullInsertThreshold({ frame, refFieldPseudoMin: +timeRange.from, refFieldPseudoMax: +timeRange.to });
        return { ...filled, fields: [filled.fields[0], { ...filled.fields[1], name: series[i].name }] };
      }),
    [data]
  );
  return (
    <div data-series={JSON.stringify(series)}>
      <TimeSeries frames={frames} structureRev={data.structureRev} legend={options.legend} {...{ options, timeRange, timeZone, width, height }} />
    </div>
  );
}

// spans joins the neighbouring points of a series that look alike.
function spans({ fields: [time, value] }) {
  const found = [];
  time.values.forEach((from, i) => {
    const { text, color } = value.display(value.values[i]);
    const last = found.at(-1);
    if (last?.to === from && last.text === text) {
      last.to += time.config.interval;
    } else {
      found.push({ from, to: from + time.config.interval, text, color });
    }
  });
  return found;
}

function Timeline({ data, options, timeRange: { from, to }, height }) {
  const percent = (time) => Math.min(Math.max((100 * (time - from)) / (to - from), 0), 100);
  const bands = data.series.slice(0, options.perPage).map((frame) => [getFieldDisplayName(frame.fields[1], frame, data.series), spans(frame)]);
  const legend = new Map(bands.flatMap(([, all]) => all.map((s) => [s.text, s.color])));
  return (
    <div style={{ display: 'grid', gridTemplateColumns: 'max-content 1fr', gridTemplateRows: `repeat(${bands.length}, 1fr) auto`, gap: '2px 8px', height, fontSize: 12 }}>
      {bands.map(([name, all], i) => (
        <React.Fragment key={i}>
          <div style={{ alignSelf: 'center', textAlign: 'right' }}>{name}</div>
          <div data-band={name} style={{ position: 'relative' }}>
            {all.map((s) => (
              <div key={s.from} title={s.text} style={{ position: 'absolute', inset: `0 ${100 - percent(s.to)}% 0 ${percent(s.from)}%`, background: s.color, opacity: 0.8, color: 'black', overflow: 'hidden', whiteSpace: 'nowrap' }}>
                {options.showValue !== 'never' && s.text}
              </div>
            ))}
          </div>
        </React.Fragment>
      ))}
      <div style={{ gridColumn: '1 / 3' }}>
        {options.legend.showLegend && [...legend].map(([text, color]) => (
          <span key={text} style={{ borderLeft: `14px solid ${color}`, padding: '0 12px 0 4px' }}>
            {text}
          </span>
        ))}
      </div>
    </div>
  );
}

function Logs({ data, height }) {
  const [time, line] = data.series[0].fields;
  return (
    <div style={{ height, overflow: 'auto', font: '12px/20px monospace', whiteSpace: 'pre' }}>
      {line.values.map((text, i) => (
        <div key={i}>
          {dateTimeFormat(time.values[i])} <span data-line>{text}</span>
        </div>
      ))}
    </div>
  );
}

// framed marks a panel once it has its answer. Only a tile draws an empty one itself.
const framed = (Panel) => (props) => {
  const { data, fieldConfig, title, height } = props;
  if (![LoadingState.Done, LoadingState.Error].includes(data.state)) {
    return null;
  }
  cacheFieldDisplayNames(data.series);
  const empty = Panel !== Stat && !data.series.some((frame) => frame.length && frame.fields.some((f) => f.type !== FieldType.time));
  return (
    <div data-panel={title} data-error={data.errors?.[0].message} style={{ height }}>
      {empty ? (
        <div data-empty style={{ display: 'grid', placeItems: 'center', height, fontSize: 18, opacity: 0.65 }}>
          {fieldConfig.defaults.noValue ?? 'No data'}
        </div>
      ) : (
        <Panel {...props} />
      )}
    </div>
  );
};

exports.panels = {
  stat: { component: framed(Stat) },
  table: { component: framed(Table), custom: ['width', 'minWidth', 'align', 'cellOptions', 'wrapText'] },
  timeseries: {
    component: framed(Graph),
    custom: ['drawStyle', 'lineInterpolation', 'lineWidth', 'fillOpacity', 'showPoints', 'pointSize', 'spanNulls', 'stacking', 'barAlignment', 'barWidthFactor', 'axisSoftMax'],
  },
  'state-timeline': { component: framed(Timeline) },
  logs: { component: framed(Logs) },
};
