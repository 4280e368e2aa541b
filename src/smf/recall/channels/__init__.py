"""The channels. A new one is a file here and a line in `CHANNELS`."""

from smf.recall.channels.follow_up import CrossEncoder, Reflector, Spread, TopDown
from smf.recall.channels.graph import Entities, Facts, Graph, Mentions, PageRank
from smf.recall.channels.metadata import Form, Speaker, Time
from smf.recall.channels.summaries import Communities, Summaries
from smf.recall.channels.vectors import CaptionVectors, PassageVectors, WordVectors
from smf.recall.channels.words import Exact, Neighbours, Sources, Words
from smf.recall.search import Channel

CHANNELS: tuple[Channel, ...] = (
    Words(),
    Neighbours(),
    Sources(),
    Entities(),
    Facts(),
    Exact(),
    Speaker(),
    Time(),
    Form(),
    Graph(),
    Summaries(),
    PassageVectors(),
    CaptionVectors(),
    WordVectors(),
    Spread(),
    Mentions(),
    Reflector(),
    TopDown(),
    PageRank(),
    Communities(),
    CrossEncoder(),
)
