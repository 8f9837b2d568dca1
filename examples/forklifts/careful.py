"""A controller that listens again before it gives way, in case a message was lost."""

from cobot_test.forklifts import ReferenceController, View


class Careful(ReferenceController):
    def __init__(self, start: int, target: int, looks: int = 4) -> None:
        super().__init__(start, target)
        self.looks = looks
        self.looked = 0

    def act(self, view: View) -> str:
        heading = self.heading(view.segment)
        ahead = view.right if heading > 0 else view.left
        if heading and ahead.blocked and not ahead.oncoming and self.looked + 1 < self.looks:
            self.looked += 1
            return "wait"
        self.looked = 0
        return super().act(view)
