"""The person's side: one bot for each place where a question can be shown."""
