import os
import time
from contextlib import closing
from unittest.mock import patch

from cobot_test.ros.domain import Domain


def test_polling_empties_a_queue_of_many_messages(ros):
    from cobot_test.ros.link import Link

    with (
        patch.dict(os.environ),  # a link confines its process
        closing(Domain()) as domain,
        closing(Link("reader", domain.id)) as link,
    ):
        inbox = link.inbox("/counts", "std_msgs/msg/Int32")
        sender = link.sender("/counts", "std_msgs/msg/Int32")
        assert link.wait(lambda: sender.heard, 600)
        for number in range(5):
            sender.send({"data": number})
        assert sender.publisher.wait_for_all_acked()
        time.sleep(0.2)
        link.poll()
        assert [message.data for message in inbox] == list(range(5))
