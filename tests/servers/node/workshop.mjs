// A server on @modelcontextprotocol/server 2.x that keeps state and announces it. Usage: node workshop.mjs PORT|stdio
import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { McpServer, createMcpHandler, inputRequired } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

const text = (said) => ({ content: [{ type: 'text', text: said }] });
const question = inputRequired.elicit({
  message: 'Who is there?',
  requestedSchema: { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] },
});
const guests = [];
const port = process.argv[2];
const handler = port === 'stdio' ? undefined : createMcpHandler(build);

function build() {
  const server = new McpServer({ name: 'workshop', version: '1.0.0' }, { capabilities: { resources: { subscribe: true } } });
  const addFarewell = () => server.registerTool('farewell', {}, () => text('Goodbye'));
  server.registerTool('greet', {}, async ({ mcpReq }) => {
    const answer = mcpReq.inputResponses?.name;
    if (!answer) return inputRequired({ inputRequests: { name: question } });
    if (answer.action !== 'accept') return text(`Nobody, by ${answer.action}`);
    guests.push(answer.content.name);
    if (handler) {
      handler.notify.resourceUpdated('guests://all');
      handler.notify.toolsChanged();
    } else {
      await server.server.sendResourceUpdated({ uri: 'guests://all' });
      if (guests.length === 1) addFarewell();
    }
    return text(`Hello ${answer.content.name}`);
  });
  if (guests.length) addFarewell();
  server.registerResource('guests', 'guests://all', {}, (uri) => ({ contents: [{ uri: uri.href, text: `Guests: ${guests.join(', ')}.` }] }));
  return server;
}

if (handler) {
  createServer(toNodeHandler(handler)).listen(Number(port), '127.0.0.1');
} else {
  serveStdio(build);
}
