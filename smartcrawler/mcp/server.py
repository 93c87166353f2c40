"""The server, on the official SDK."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from smartcrawler import __version__
from smartcrawler.api.served import ServedLibrary
from smartcrawler.errors import SmartCrawlerError
from smartcrawler.mcp.replies import NOTICE, Data, shortened
from smartcrawler.mcp.tools import Tools

_INSTRUCTIONS = f"""SmartCrawler finds the databases on a topic behind search forms, and collects their records.
The usual order is find_databases, job_status, list_databases, vet_sites, collect_records, job_status, get_records.
Jobs stop when this server ends, and can be resumed. {NOTICE}"""

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ASKS = ToolAnnotations(read_only_hint=True, open_world_hint=True)
_CRAWLS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True)
_CHANGES = ToolAnnotations(read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False)


class _Server(MCPServer):
    async def call_tool(self, name: str, arguments: dict[str, Any], *rest: Any, **named: Any) -> Any:
        """The SDK passes over an unknown argument, so that a misspelt budget would go unnoticed."""
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := sorted(arguments.keys() - known)):
                raise ToolError(f"unknown argument {unknown[0][:40]!r}; choose from {', '.join(known)}")
        return await super().call_tool(name, arguments, *rest, **named)


def build_server(library: ServedLibrary) -> MCPServer:
    server = _Server(
        "smartcrawler", "SmartCrawler", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    tools = Tools(library)
    listed: list[tuple[Callable[..., Data], ToolAnnotations]] = [
        (tools.find_databases, _CRAWLS),
        (tools.job_status, _READS),
        (tools.stop_job, _CHANGES),
        (tools.list_topics, _READS),
        (tools.list_databases, _READS),
        (tools.vet_sites, _CHANGES),
        (tools.collect_records, _CRAWLS),
        (tools.get_records, _READS),
        (tools.search, _ASKS),
        (tools.live_search, _ASKS),
    ]
    for tool, hints in listed:
        server.add_tool(_explaining(tool), description=inspect.getdoc(tool), annotations=hints)
    return server


def _explaining(tool: Callable[..., Data]) -> Callable[..., Data]:
    """The SDK tells the client the cause of a ToolError only."""

    @wraps(tool)
    def call(**arguments: Any) -> Data:
        try:
            return tool(**arguments)
        except SmartCrawlerError as error:
            raise ToolError(shortened({"cause": str(error)})["cause"]) from None

    return call
