"""Agents that call the library, in a process of their own and on asyncio's default loop."""

import asyncio
import json
import sys

from yourcall import QuestionHandler


async def main():
    lines = asyncio.StreamReader(limit=2**22)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)

    async def agent(call):
        answers = await human.handle(call["params"]["questions"])
        print(json.dumps({"id": call["id"], "result": answers}), flush=True)

    async with QuestionHandler() as human, asyncio.TaskGroup() as agents:
        async for line in lines:
            agents.create_task(agent(json.loads(line)))


if __name__ == "__main__":
    asyncio.run(main())
