"""What each error reason means. Codes and statuses are read from the source."""

CONVERSATIONS = "Conversations"

REASONS = {
    "Requests": {
        "INVALID_FIELD": "There is no config, a second config, or a malformed or out-of-range "
        "value. The error names the field.",
        "MESSAGE_TOO_LARGE": "Over 1,000,000 code points in one message, 1000 lexicon entries, "
        "`max_reference_bytes` in a recording, or another limit that the message names. Over HTTP, "
        "a body over 1 MB or a whole file over 50 MB. In a conversation, the open turns would hold "
        "over 200,000 code points, and that turn fails. Over 16 MiB, gRPC itself refuses a "
        "message, with no reason.",
        "MALFORMED_SSML": "The markup is broken or over a limit. `position` is in the metadata.",
        "UNSUPPORTED_LANGUAGE": "The named voice, or every backend, does not speak the language. "
        "In the second case, the message and `supported_languages` in the metadata list those "
        "that are spoken.",
        "UNSPEAKABLE": "The engine has no way to say the text.",
        "UNKNOWN_VOICE": "No backend has the voice, or one of the gender. `voxroute voices` lists "
        "them. Over HTTP, a bare name that is neither a voice nor an alias gets the 400.",
        "WRONG_VOICE_KIND": "The named voice (`INVALID_ARGUMENT`), or every backend (`NOT_FOUND`), "
        "cannot clone or design as asked, or does nothing else.",
        "NO_ENGINE": "No backend runs an engine that the request allows.",
        "NO_HARDWARE": "No backend runs on hardware that the request allows.",
    },
    "Access and limits": {
        "API_KEY_MISSING": "Send the header `authorization: Bearer KEY`.",
        "API_KEY_INVALID": "The key, or the one that made the token, is not this server's.",
        "TOKEN_EXPIRED": "The token's time is over. Ask for a new one.",
        "TOKEN_TOO_NARROW": "No token may do this, or this one is for speech only.",
        "TOKEN_SPENT": "The text does not fit in what is left of the token's `max_characters`.",
        "NO_KEYS": "A router without API keys was asked for a token that carries something.",
        "CLONING_OFF": "The operator has set `allow_cloning` to false.",
        "NON_COMMERCIAL": "The voice's licence forbids commercial use, and the operator has not "
        "set `allow_non_commercial`.",
        "STREAM_LIMIT": "The key has `max_streams` calls open. End one first.",
        "CHARACTER_LIMIT": "The text is over the key's `max_characters_per_minute`. "
        "`retry_after_ms` in the metadata says when it will fit. Without that, the message, or "
        "what a lexicon adds to one sentence, is larger than the whole allowance.",
        "IDLE_TOO_LONG": "The client passed `max_first_message_seconds` or `max_idle_seconds`. "
        "The message names which. It ends the call, a conversation too.",
    },
    "Load": {
        "OVER_BUDGET": "The request is strict, and nothing is predicted to start within its "
        "budget. `best_first_audio_ms` is in the metadata, with `retry_after_ms` if load is the "
        "cause. In a `rerouted` event, a conversation has stepped down to a faster voice.",
        "NO_CAPACITY": "No backend could keep another call playing, or start it nearly in time, or "
        "a router already holds "
        "200 MB of whole files. Try again after `retry_after_ms`, or add replicas.",
        "QUEUE_FULL": "The backend has `max_queued_segments` queued. Try again after "
        "`retry_after_ms`.",
        "ENGINE_BUSY": "The engine is busy, as when an upstream server answers 429. Try again.",
    },
    "Servers and engines": {
        "NO_BACKEND_READY": "The backends that could speak are loading or down. "
        "`voxroute backends` shows why.",
        "BACKEND_LOST": "The backend died or was cut off before the speech was complete, and no "
        "other could take over.",
        "BACKEND_STALLED": "The backend froze, or its engine hung, while the listener was waiting. "
        "A router gives up on it only if there is another, so callers see this if that other is "
        "then gone or full, or after a segment's third attempt.",
        "DRAINING": "The server is shutting down. Call another.",
        "DEADLY_TEXT": "Two backends died on this text, so the router refuses it for five minutes. "
        "Or one died on taking it up, and the engine's last replica is spared it for a minute.",
        "ENGINE_UNAVAILABLE": "An upstream server failed, or a model did not download or load.",
        "RUNAWAY_SPEECH": "The model went on far longer than its text takes, and was cut off.",
        "NOT_FINITE": "The model gave samples that are not finite numbers, and was cut off.",
        "ENGINE_FAILED": "The engine failed in another way. The backend's log has the cause.",
        "INTERNAL": "The server failed. Its log has the cause.",
    },
    "HTTP only": {
        "MODEL_NOT_FOUND": "`model` is neither an engine nor in `router.model_budgets_ms`. The "
        "message lists the models.",
        "UNKNOWN_URL": "The API has no such method and path. The message lists those it has.",
        "OTHER_ORIGIN": "A page of another site made the request, or a browser called a router "
        "without keys under a name that is not in `router.browser_hosts`.",
    },
    CONVERSATIONS: {
        "UNKNOWN_TURN": "The turn was never begun, or ended too long ago.",
        "TURN_REUSED": "`begin` named one of the last 4096 turns.",
        "TURN_ENDED": "Text came after the turn's `end`.",
        "TOO_MANY_TURNS": "256 turns are open.",
        "OPEN_TOO_LONG": "The conversation has lasted `max_conversation_seconds`. The call ends.",
        "NO_UTTERANCE": "A `commit` came with no speech since the last utterance.",
        "NO_RECOGNISER": "The call asked to listen, or sent audio, and the server has no "
        "`agent.recogniser`.",
        "NO_LLM": "`respond`, `remember`, `forget` or `tool_result` came, and the server has no "
        "`agent.llm`.",
        "UNKNOWN_ENTRY": "The history has no entry with that id, or no such tool call that waits "
        "for a result. It may have been dropped for its age.",
        "RECOGNISER_FAILED": "The recogniser failed, lacks the language (`FAILED_PRECONDITION`) or "
        "took too long (`DEADLINE_EXCEEDED`). The reply's turn fails, and the call goes on.",
        "LLM_FAILED": "The language model failed, broke off or stalled (`DEADLINE_EXCEEDED`). The "
        "reply's turn fails, and the call goes on.",
        "SERVER_TOO_OLD": "From the SDK, not the server: the server predates a request, or a "
        "setting of `listening`, which the message names.",
        "TEXT_FAILED": "From the SDK, not the server: the source of a turn's text raised an "
        "error. The text so far is spoken.",
    },
}
