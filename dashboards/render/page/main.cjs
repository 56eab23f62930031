// The page: a dashboard's JSON, run by Grafana's scenes library.
// Every file here uses require(), since mixing it with import loads the libraries twice.
window.__grafana_public_path__ = '/public/';
window.grafanaBootData = { settings: { featureToggles: {} }, user: {}, navTree: [] };

const React = require('react');
const { createRoot } = require('react-dom/client');
const { BrowserRouter } = require('react-router-dom');
const { ThemeContext, createTheme } = require('@grafana/data');
const { initPluginTranslations } = require('@grafana/i18n');
const { config } = require('@grafana/runtime');
const { GlobalStyles } = require('@grafana/ui');
require('uplot/dist/uPlot.min.css');

require('./services.cjs');
const { sceneOf } = require('./scene.cjs');

config.theme2 = createTheme({ colors: { mode: 'dark' } });
const root = createRoot(document.getElementById('root'));
const translations = initPluginTranslations('quotalog');

window.show = async (dashboard, range, variables) => {
  await translations;
  const scene = sceneOf(dashboard, range, variables);
  root.render(
    <ThemeContext.Provider value={config.theme2}>
      <GlobalStyles />
      <BrowserRouter>
        <main key={scene.state.key} style={{ display: 'flex', minHeight: '100vh', paddingRight: 16 }}>
          <scene.Component model={scene} />
        </main>
      </BrowserRouter>
    </ThemeContext.Provider>
  );
};
