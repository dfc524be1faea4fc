"""Makes the chats catch up with the store."""
