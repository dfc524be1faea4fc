"""Agent frameworks. Each has a module of its own, with a `Human`, and needs the extra of the same name."""
