"""The agent's side: the ways in which a question can be asked."""
