"""`yourcall serve`, and the thin client that talks to it. Nothing is imported here: clients start fast."""
