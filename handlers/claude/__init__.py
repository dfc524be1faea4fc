"""Claude Code and the Claude Agent SDK. This imports nothing: the hook starts afresh for each question."""
