import json

from tests.core.agent.endpoints import DONE, delta, stream
from voxroute_core.agent.loading import loaded_agent
from voxroute_core.agent.settings import AgentSettings

_CALL = {"index": 0, "id": "call-1", "function": {"name": "capital", "arguments": "{}"}}
_CHUNK = json.dumps({"choices": [{"delta": {"tool_calls": [_CALL]}}]})
ASKS_FOR_TOOL = stream(f"data: {_CHUNK}\n\n".encode(), delta(None, "tool_calls"), DONE)


def scripted_agent(recogniser, llm):
    urls = {"recogniser_url": recogniser.base_url, "llm_url": llm.base_url}
    return loaded_agent(AgentSettings(recogniser="ears", llm="brain", **urls))
