// Turns a dashboard's JSON into scene objects, as a Grafana server's page does.
const { rangeUtil } = require('@grafana/data');
const scenes = require('@grafana/scenes');

function variableOf(v, chosen) {
  const value = chosen[v.name] ?? v.current?.value;
  const common = { name: v.name, label: v.label, description: v.description, value };
  const choice = { ...common, text: value, query: v.query, isMulti: v.multi, includeAll: v.includeAll, allValue: v.allValue };
  switch (v.type) {
    case 'datasource':
      return new scenes.DataSourceVariable({ ...common, value: v.query, pluginId: v.query });
    case 'textbox':
      return new scenes.TextBoxVariable(common);
    case 'custom':
      return new scenes.CustomVariable(choice);
    case 'query':
      return new scenes.QueryVariable({ ...choice, datasource: v.datasource });
    default:
      throw new Error(`variables of type ${v.type} are not drawn`);
  }
}

// A panel's own range holds only while the dashboard's is relative.
function ownRange(panel, range) {
  if (!panel.timeFrom || !rangeUtil.isRelativeTimeRange(range)) {
    return undefined;
  }
  const { from, to } = rangeUtil.describeTextRange(panel.timeFrom);
  return new scenes.SceneTimeRange({ from, to });
}

const place = ({ x, y, w, h }) => ({ x, y, width: w, height: h });

function itemOf(panel, range) {
  const { title, description, options, fieldConfig, datasource, maxDataPoints } = panel;
  const $data = new scenes.SceneDataTransformer({
    transformations: panel.transformations ?? [],
    $data: new scenes.SceneQueryRunner({ datasource, maxDataPoints, queries: panel.targets, minInterval: panel.interval }),
  });
  const body = new scenes.VizPanel({ pluginId: panel.type, title, description, options, fieldConfig, $data, $timeRange: ownRange(panel, range) });
  return new scenes.SceneGridItem({ ...place(panel.gridPos), body });
}

// Collapsed rows are opened, so that their panels are checked too.
function rowsOf(dashboard, range) {
  const rows = [];
  for (const panel of dashboard.panels.flatMap((p) => [p, ...(p.panels ?? [])])) {
    if (panel.type === 'row') {
      rows.push({ title: panel.title, y: panel.gridPos.y, children: [] });
    } else {
      rows.at(-1).children.push(itemOf(panel, range));
    }
  }
  return rows.map((row) => new scenes.SceneGridRow(row));
}

let shown = 0;

exports.sceneOf = (dashboard, range = dashboard.time, chosen = {}) =>
  new scenes.EmbeddedScene({
    key: `scene-${++shown}`,
    $timeRange: new scenes.SceneTimeRange(range),
    $variables: new scenes.SceneVariableSet({ variables: dashboard.templating.list.map((v) => variableOf(v, chosen)) }),
    controls: [new scenes.VariableValueSelectors({}), new scenes.SceneControlsSpacer(), new scenes.SceneTimePicker({})],
    body: new scenes.SceneGridLayout({ children: rowsOf(dashboard, range) }),
  });
