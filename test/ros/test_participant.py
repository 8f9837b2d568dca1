import os
import time
from contextlib import closing
from unittest.mock import patch

from cobot_test.ros.domain import Domain


def test_polling_empties_a_queue_of_many_messages(ros):
    from cobot_test.ros.participant import Participant

    with (
        patch.dict(os.environ),  # a participant confines its process
        closing(Domain()) as domain,
        closing(Participant("reader", domain.id)) as participant,
    ):
        inbox = participant.inbox("/counts", "std_msgs/msg/Int32")
        sender = participant.sender("/counts", "std_msgs/msg/Int32")
        assert participant.wait(lambda: sender.heard, 600)
        for number in range(5):
            sender.send({"data": number})
        assert sender.publisher.wait_for_all_acked()
        time.sleep(0.2)
        participant.poll()
        assert [message.data for message in inbox] == list(range(5))
