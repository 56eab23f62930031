// What the libraries expect a Grafana server's page to have set up.
const data = require('@grafana/data');
const runtime = require('@grafana/runtime');
const { sceneUtils } = require('@grafana/scenes');
const { from } = require('rxjs');

const { datasources } = require('./datasources.cjs');
const { panels } = require('./panels.cjs');

const option = (id) => ({ id, path: id, name: id, process: data.identityOverrideProcessor, shouldApply: () => true });
const ofValues = (id) => ({ ...option(id), shouldApply: (field) => field.type !== data.FieldType.time });
const ofNumbers = (id) => ({ ...option(id), shouldApply: (field) => field.type === data.FieldType.number });

data.standardFieldConfigEditorRegistry.setInit(() => [
  ...['unit', 'displayName', 'noValue', 'color', 'thresholds'].map(option),
  ...['min', 'max', 'decimals'].map(ofNumbers),
  ofValues('mappings'),
]);
data.standardTransformersRegistry.setInit(() =>
  [...new Set(Object.values(data.standardTransformers))].map((t) => ({ id: t.id, name: t.name, transformation: t }))
);

for (const [pluginId, { component, custom = [] }] of Object.entries(panels)) {
  const plugin = new data.PanelPlugin(component).useFieldConfig({
    useCustomConfig: (builder) => custom.forEach((id) => builder.addCustomEditor(option(id))),
  });
  sceneUtils.registerRuntimePanelPlugin({ pluginId, plugin });
}

runtime.setPluginImportUtils({ getPanelPluginFromCache: () => undefined });
runtime.setAppEvents(new data.EventBusSrv());
runtime.setTemplateSrv({ getAdhocFilters: () => [] });
runtime.setDataSourceSrv({
  get: async (ref) => datasources[ref.type],
  getList: ({ pluginId }) => [datasources[pluginId]],
  getInstanceSettings: (ref) => datasources[ref?.type],
});
runtime.setRunRequest((datasource, request) => {
  const result = { request, timeRange: request.range, series: [] };
  return from(
    datasource.query(request).then(
      (series) => ({ ...result, state: data.LoadingState.Done, series }),
      (error) => ({ ...result, state: data.LoadingState.Error, errors: [{ message: error.message }] })
    )
  );
});
