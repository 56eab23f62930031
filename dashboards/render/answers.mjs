// The answers of Loki and Prometheus to one scene's queries: recorded, or live and then recorded.
import { readFileSync, writeFileSync } from 'node:fs';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';

// `just screenshots-record` starts the servers, and names them here by pool: {url, tenant, end}.
const servers = JSON.parse(process.env.QUOTALOG_SERVERS ?? 'null');

export function answersFor(scene, pool) {
  const file = new URL(`answers/${scene}.json.br`, import.meta.url);
  return servers ? live(file, servers[pool]) : recorded(file);
}

function recorded(file) {
  const { end, answers } = JSON.parse(brotliDecompressSync(readFileSync(file)));
  const missing = { status: 404, body: 'the query has changed since its answer was recorded; run `just screenshots-record`' };
  return { end, get: async (path) => answers[path] ?? missing, save() {} };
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
    save: () => writeFileSync(file, brotliCompressSync(JSON.stringify({ end, answers: Object.fromEntries(Object.entries(answers).sort()) }))),
  };
}
