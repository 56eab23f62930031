// The answers of Loki or Prometheus about one pool: recorded, or live and then recorded.
import { readFileSync, writeFileSync } from 'node:fs';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';

// `just screenshots-record` starts the servers, and names them here: {"board-pool": {url, tenant, end}}.
const servers = JSON.parse(process.env.QUOTALOG_SERVERS ?? 'null');
const sources = new Map();

export function answersFor(name) {
  const file = new URL(`answers/${name}.json.br`, import.meta.url);
  if (!sources.has(name)) {
    sources.set(name, servers ? live(file, servers[name]) : recorded(file));
  }
  return sources.get(name);
}

export const saveAnswers = () => sources.forEach((source) => source.save?.());

function recorded(file) {
  const { end, answers } = JSON.parse(brotliDecompressSync(readFileSync(file)));
  const missing = { status: 404, body: 'the query has changed since its answer was recorded; run `just screenshots-record`' };
  return { end, get: async (path) => answers[path] ?? missing };
}

function live(file, { url, tenant, end }) {
  const answers = {};
  async function ask(path) {
    const response = await fetch(url + path, { headers: { 'X-Scope-OrgID': tenant } });
    const text = await response.text();
    // Statistics differ from run to run, and are most of a small answer.
    return { status: response.status, body: response.ok ? JSON.stringify(JSON.parse(text), (key, value) => (key === 'stats' ? undefined : value)) : text };
  }
  let queue; // a whole page at once can time out on a small machine
  const inTurn = (path) => (queue = Promise.resolve(queue).then(() => ask(path)));
  return {
    end,
    get: async (path) => (answers[path] ??= await inTurn(path)),
    save() {
      const sorted = Object.fromEntries(Object.keys(answers).sort().map((path) => [path, answers[path]]));
      const params = { [constants.BROTLI_PARAM_LGWIN]: 24, [constants.BROTLI_PARAM_QUALITY]: 10 };
      writeFileSync(file, brotliCompressSync(JSON.stringify({ end, answers: sorted }), { params }));
    },
  };
}
