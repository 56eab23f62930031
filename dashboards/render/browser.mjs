// Shows a dashboard in Chromium. Every request of the page is answered from here.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';

import { readPanels } from './read.mjs';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

const html = '<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="/main.css"><div id="root"></div><script src="/main.js"></script>';

async function bundle() {
  const { outputFiles } = await build({
    entryPoints: [here('page/main.cjs')],
    bundle: true,
    write: false,
    outdir: '/',
    loader: { '.cjs': 'jsx' },
    external: ['monaco-editor'], // the code editor, which is large and never opened
    define: { 'process.env.NODE_ENV': '"production"', global: 'window' },
    logLevel: 'error',
  });
  return Object.fromEntries(outputFiles.map(({ path, text }) => [path, text]));
}

function launch() {
  const asRoot = process.getuid?.() === 0;
  return chromium.launch({
    executablePath: execFileSync('sh', ['-c', 'command -v chromium || { echo "chromium is not on PATH" >&2; exit 1; }'], { encoding: 'utf8' }).trim(),
    chromiumSandbox: !asRoot,
    args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'],
  });
}

export async function open() {
  const files = { '/': html, ...(await bundle()) };
  const browser = await launch();
  const page = await browser.newPage({ timezoneId: 'UTC', locale: 'en-US' });
  page.setDefaultTimeout(120_000);
  let answers;
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.stack));
  // The libraries catch what a panel throws, and log it.
  page.on('console', (message) => message.type() === 'error' && !message.text().startsWith('Failed to load') && errors.push(message.text()));
  async function until(done, argument) {
    for (const deadline = Date.now() + 300_000; !(await page.evaluate(done, argument)); await setTimeout(200)) {
      assert.deepEqual(errors.splice(0), []);
      assert.ok(Date.now() < deadline, `waited five minutes for ${done}`);
    }
    assert.deepEqual(errors.splice(0), []);
  }
  await page.route('**/*', async (route) => {
    const { pathname, search } = new URL(route.request().url());
    if (pathname.includes('/api/v1/')) {
      return route.fulfill(await answers.get(pathname + search));
    }
    const icon = pathname.match(/\/img\/icons\/.*/);
    if (icon) {
      return route.fulfill({ path: here(`node_modules/@grafana/ui/dist/public${icon[0]}`) }).catch(() => route.abort());
    }
    return pathname in files ? route.fulfill({ body: files[pathname] }) : route.abort();
  });
  await page.goto('http://localhost/');

  return {
    close: () => browser.close(),

    // show draws a dashboard at an instant, and gives what its panels say, by title.
    async show({ board, range, variables, width, now, source }) {
      const dashboard = JSON.parse(readFileSync(here(`../${board}.json`)));
      const count = dashboard.panels.flatMap((p) => p.panels ?? [p]).length;
      answers = source;
      await page.clock.setFixedTime(now);
      await page.evaluate(() => document.querySelectorAll('[data-panel]').forEach((old) => old.removeAttribute('data-panel')));
      // A table below the viewport stays blank.
      await page.setViewportSize({ width, height: 12_000 });
      await page.evaluate((args) => window.show(...args), [dashboard, range, variables]);
      await until((n) => document.querySelectorAll('[data-panel]').length === n, count);
      await until(() => [...document.querySelectorAll('[data-series]')].every((graph) => graph.querySelector('canvas')));
      await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
      return page.evaluate(readPanels);
    },

    // picture saves the page, down to the end of one of the panels that show gave.
    picture: (path, { bottom }) => page.screenshot({ path: here(path), clip: { x: 0, y: 0, width: page.viewportSize().width, height: bottom + 12 } }),
  };
}
