"""OpenAI's Realtime protocol, over one `Converse` call."""
