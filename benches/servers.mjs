// Light servers with sessions, so that what is measured is the auditor. Prints their ports as one line of JSON.
// Usage: node servers.mjs SERVERS TOOLS DELAY_MS [NAME_PREFIX]
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

const [servers, toolCount, delay] = process.argv.slice(2, 5).map(Number);
const prefix = process.argv[5] ?? 'find_';
const tool = (_, number) => ({
  name: `${prefix}${number}`,
  description: `Finds the records of kind ${number} that match a query. Returns their ids, titles and owners, newest first.`,
  annotations: { readOnlyHint: true },
  inputSchema: {
    type: 'object',
    required: ['query'],
    properties: {
      query: { type: 'string', description: `What to look for among records of kind ${number}.` },
      limit: { type: 'integer', minimum: 1, maximum: 100 + number, description: 'The most records to return.' },
      order: { type: 'string', enum: ['newest', 'oldest'] },
    },
  },
});
const results = {
  initialize: JSON.stringify({ protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'bench', version: '1' } }),
  ping: '{}',
  'tools/list': JSON.stringify({ tools: Array.from({ length: toolCount }, tool) }),
  'tools/call': '{"content": []}',
};
// A call whose query names one of these gets 10 MB of that kind.
const large = {
  prose: () => 'The tide at Dover turns at noon, and the ferry waits.\n'.repeat(185_200),
  line: () => 'ebb and flood '.repeat(714_300),
  records: () => JSON.stringify(Array.from({ length: 152_000 }, (_, id) => ({ id, port: { name: `Port ${id}`, depths: [4, 7] }, open: true }))),
};
const sessions = new Set();

function answer(request, body) {
  const session = request.headers['mcp-session-id'];
  const error = (status, code) => [status, JSON.stringify({ jsonrpc: '2.0', id: body?.id ?? null, error: { code, message: 'No' } })];
  const query = body?.params?.arguments?.query;
  const said = () => (Object.hasOwn(large, query) ? JSON.stringify({ content: [{ type: 'text', text: large[query]() }] }) : results[body.method]);
  const result = () => `{"jsonrpc": "2.0", "id": ${JSON.stringify(body.id)}, "result": ${said()}}`;
  if (request.url !== '/mcp') return [404, ''];
  if (request.headers.origin) return error(403, -32600);
  if (body?.method === 'initialize' && !session) {
    const opened = randomUUID();
    sessions.add(opened);
    return [200, result(), { 'mcp-session-id': opened }];
  }
  if (!sessions.has(session)) return error(session ? 404 : 400, -32600);
  if (request.method === 'DELETE') return [sessions.delete(session) ? 200 : 404, ''];
  if (request.method !== 'POST') return [405, ''];
  if (typeof body?.method !== 'string') return error(400, body ? -32600 : -32700);
  if (body.id === undefined) return [202, ''];
  if (!(body.method in results)) return error(200, -32601);
  const isUnknown = body.params?.cursor || (body.method === 'tools/call' && !body.params.name?.startsWith(prefix));
  return isUnknown ? error(200, -32602) : [200, result()];
}

async function handle(request, response) {
  const body = await request.toArray().then((chunks) => JSON.parse(Buffer.concat(chunks))).catch(() => undefined);
  if (delay) await sleep(delay);
  const [status, text, headers] = answer(request, body);
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(text);
}

const listen = () => new Promise((resolve) => {
  const server = createServer(handle).listen(0, '127.0.0.1', () => resolve(server.address().port));
});
console.log(JSON.stringify(await Promise.all(Array.from({ length: servers }, listen))));
