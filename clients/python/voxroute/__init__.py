"""The Voxroute client: streaming text-to-speech, routed by latency budget."""

from voxroute.client import Client, connect
from voxroute.conversation import Conversation, Listening, Tool
from voxroute.conversation.events import (
    ConversationEvent,
    Interrupted,
    PartialTranscript,
    Paused,
    Rejected,
    ReplyText,
    Resumed,
    SpeechEnded,
    SpeechStarted,
    StageTimes,
    ToolCall,
    Transcript,
    TurnFailed,
)
from voxroute.errors import VoxrouteError
from voxroute.events import (
    Audio,
    Event,
    Finished,
    Marked,
    Omitted,
    Rerouted,
    Started,
    Switched,
    Word,
    WordTimes,
)
from voxroute.fleet import Backend, Candidate, Decision, Voice
from voxroute.requests import FLUSH, Options, Pauses
from voxroute.sync import SyncClient, connect_sync

__all__ = [
    "FLUSH",
    "Audio",
    "Backend",
    "Candidate",
    "Client",
    "Conversation",
    "ConversationEvent",
    "Decision",
    "Event",
    "Finished",
    "Interrupted",
    "Listening",
    "Marked",
    "Omitted",
    "Options",
    "PartialTranscript",
    "Paused",
    "Pauses",
    "Rejected",
    "ReplyText",
    "Rerouted",
    "Resumed",
    "SpeechEnded",
    "SpeechStarted",
    "StageTimes",
    "Started",
    "Switched",
    "SyncClient",
    "Tool",
    "ToolCall",
    "Transcript",
    "TurnFailed",
    "Voice",
    "VoxrouteError",
    "Word",
    "WordTimes",
    "connect",
    "connect_sync",
]
