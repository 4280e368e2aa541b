"""The fourteen tools."""

from smf.mcp import reading, writing
from smf.mcp.tool import Tool

TOOLS = {
    tool.name: tool
    for tool in (
        Tool("recall", reading.recall),
        Tool("context", reading.context),
        Tool("remember", writing.remember, writes=True),
        Tool("correct", writing.correct, writes=True),
        Tool("reinstate", writing.reinstate, writes=True),
        Tool("ingest", writing.ingest, writes=True),
        Tool("read", reading.read),
        Tool("list", reading.list_type),
        Tool("walk", reading.walk),
        Tool("history", reading.history),
        Tool("decisions", reading.decisions),
        Tool("commitments", reading.commitments),
        Tool("link", writing.link, writes=True),
        Tool("forget", writing.forget, writes=True, destroys=True),
    )
}
