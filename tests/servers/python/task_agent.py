"""An A2A agent whose task asks one question. Usage: python task_agent.py PORT BINDING VERSION streaming|polling"""
import asyncio
import sys

import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard
from google.protobuf.json_format import ParseDict
from starlette.applications import Starlette

port, binding, version, mode = sys.argv[1:]
card = ParseDict({
    "name": "Chandler", "description": "Orders fuel", "version": "1.0.0",
    "supportedInterfaces": [{"url": f"http://127.0.0.1:{port}/a2a", "protocolBinding": binding, "protocolVersion": version}],
    "capabilities": {"streaming": mode == "streaming"},
    "defaultInputModes": ["text/plain"], "defaultOutputModes": ["text/plain"],
    "skills": [{"id": "fuel", "name": "Order fuel", "description": "Diesel", "tags": ["fuel"], "examples": ["I need diesel"]}],
}, AgentCard())


class Chandler(AgentExecutor):
    async def execute(self, context, event_queue):
        is_new = context.current_task is None
        if is_new:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        await task.start_work()
        await asyncio.sleep(3600 if context.get_user_input() == "wait" else 1.5 if is_new else 0.2)
        if is_new:
            await task.requires_input(task.new_agent_message([new_text_part("How many litres?")]))
        else:
            await task.add_artifact([new_text_part(f"{context.get_user_input()} litres ordered")], name="receipt")
            await task.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


handler = DefaultRequestHandler(agent_executor=Chandler(), task_store=InMemoryTaskStore(), agent_card=card)
is_older = version == "0.3"
routes = (create_jsonrpc_routes(handler, "/a2a", enable_v0_3_compat=is_older) if binding == "JSONRPC"
          else create_rest_routes(handler, enable_v0_3_compat=is_older, path_prefix="/a2a"))
uvicorn.run(Starlette(routes=[*create_agent_card_routes(card), *routes]), host="127.0.0.1", port=int(port), log_level="warning")
