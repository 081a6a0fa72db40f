from tests.core.agent.conftest import llm, recogniser, serve, speech

__all__ = ["llm", "recogniser", "serve", "speech"]
