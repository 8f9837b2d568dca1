"""Bags are read here with the mcap packages, which share no code with the writer."""

from collections import defaultdict

import pytest
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory


@pytest.fixture(scope="session")
def read():
    def read(bag):
        topics = defaultdict(list)
        with next(bag.glob("*.mcap")).open("rb") as file:
            reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
            for _, channel, message, content in reader.iter_decoded_messages():
                topics[channel.topic].append((message.log_time, content))
        return topics

    return read
