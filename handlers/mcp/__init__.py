"""MCP, both ways: `server` gives a model tools to ask with; `elicitation` answers other servers' forms."""

from yourcall.handlers.mcp.elicitation import elicitation_callback

__all__ = ["elicitation_callback"]
