// Stand-ins for the Loki and Prometheus data sources, which are not in Grafana's libraries.
// They give the frames of Grafana's data plane contract: one for each series, or one long table.
const { FieldType, createDataFrame } = require('@grafana/data');
const { sceneGraph } = require('@grafana/scenes');

async function ask(path, params) {
  const response = await fetch(`${path}?${new URLSearchParams(params)}`);
  if (!response.ok) {
    throw new Error(await response.text());
  }
  return (await response.json()).data;
}

function interpolate(text, { scopedVars, range, intervalMs }) {
  const seconds = (ms) => ({ value: `${Math.round(ms / 1000)}s` });
  return sceneGraph.interpolate(scopedVars.__sceneObject.value.valueOf(), text, {
    ...scopedVars,
    __range: seconds(range.to - range.from),
    __auto: seconds(intervalMs),
    __rate_interval: seconds(Math.max(intervalMs + 15_000, 60_000)),
  });
}

const times = (values) => ({ name: 'Time', type: FieldType.time, values });

function seriesFrame({ metric, values }, { refId, legendFormat }, step) {
  const displayNameFromDS = legendFormat.replace(/\{\{(\w+)\}\}/g, (_, label) => metric[label] ?? '');
  return createDataFrame({
    refId,
    fields: [
      { ...times(values.map(([time]) => time * 1000)), config: { interval: step } },
      { name: 'Value', type: FieldType.number, labels: metric, config: { displayNameFromDS }, values: values.map(([, value]) => Number(value)) },
    ],
  });
}

function tableFrame(samples, refId, valueName) {
  const labels = [...new Set(samples.flatMap((s) => Object.keys(s.metric)))].sort();
  return createDataFrame({
    refId,
    fields: [
      times(samples.map((s) => s.value[0] * 1000)),
      ...labels.map((name) => ({ name, type: FieldType.string, values: samples.map((s) => s.metric[name] ?? '') })),
      { name: valueName, type: FieldType.number, values: samples.map((s) => Number(s.value[1])) },
    ],
  });
}

function logFrame(lines, refId) {
  lines.sort(([a], [b]) => b.localeCompare(a));
  return createDataFrame({
    refId,
    fields: [times(lines.map(([nanos]) => nanos / 1e6)), { name: 'Line', type: FieldType.string, values: lines.map(([, line]) => line) }],
  });
}

const day = 86_400_000;
const iso = (time) => new Date(time).toISOString();

// byDay cuts a range into days, as Grafana does for Loki, which refuses over 30 of them at once.
// The parts of a graph begin on a step and share no point.
function byDay(from, to, step) {
  const parts = [];
  const length = step ? day - (day % step) : day;
  for (let start = step ? from - (from % step) : from; start < to; start += length) {
    parts.push([start, Math.min(start + length - step, to)]);
  }
  return parts;
}

function datasource(type, name, { api, cut, valueName }) {
  async function table(query, target, request) {
    const { result } = await ask(`${api}/query`, { query, time: iso(request.range.to) });
    return result.length ? [tableFrame(result, target.refId, valueName(target, request))] : [];
  }

  async function graph(query, target, { range, intervalMs: step }) {
    const joined = new Map();
    for (const [start, end] of cut(+range.from, +range.to, step)) {
      const { result } = await ask(`${api}/query_range`, { query, start: iso(start), end: iso(end), step: step / 1000 });
      for (const { metric, values } of result) {
        const key = JSON.stringify(metric);
        joined.set(key, { metric, values: [...(joined.get(key)?.values ?? []), ...values] });
      }
    }
    return [...joined.values()].map((series) => seriesFrame(series, target, step));
  }

  async function log(query, target, { range }) {
    const lines = [];
    for (const [start, end] of cut(+range.from, +range.to, 0).reverse()) {
      if (lines.length < target.maxLines) {
        const { result } = await ask(`${api}/query_range`, { query, start: iso(start), end: iso(end), limit: target.maxLines - lines.length });
        lines.push(...result.flatMap((stream) => stream.values));
      }
    }
    return lines.length ? [logFrame(lines, target.refId)] : [];
  }

  function frames(target, request) {
    const instant = target.instant || target.queryType === 'instant';
    const kind = instant ? table : target.maxLines ? log : graph;
    return kind(interpolate(target.expr, request), target, request);
  }

  return {
    type,
    name,
    uid: type,
    meta: { id: type },
    getRef: () => ({ type, uid: type }),
    query: async (request) => (await Promise.all(request.targets.map((target) => frames(target, request)))).flat(),
    async metricFindQuery(query, { range }) {
      const [, metric, label] = query.match(/^label_values\((\w+), (\w+)\)$/);
      const values = await ask(`${api}/label/${label}/values`, { 'match[]': metric, start: iso(range.from), end: iso(range.to) });
      return values.map((text) => ({ text }));
    },
  };
}

exports.datasources = {
  loki: datasource('loki', 'Loki', {
    api: '/loki/api/v1',
    cut: byDay,
    valueName: (target) => `Value #${target.refId}`,
  }),
  prometheus: datasource('prometheus', 'Prometheus', {
    api: '/api/v1',
    cut: (from, to, step) => [[from - (from % step), to - (to % step)]],
    valueName: (target, request) => (request.targets.length > 1 ? `Value #${target.refId}` : 'Value'),
  }),
};
