"""Controllers with one fault each. Every sensor reading is right; the fault is in the logic."""

from dataclasses import replace

from cobot_test.forklifts import ReferenceController, Side

FREE = Side(blocked=False, oncoming=False)


def seeing(view, side):
    return replace(view, left=side, right=side)


class Remembering(ReferenceController):
    """Correct. It keeps what it did and saw last, and calls `decide`."""

    last = seen = None

    def act(self, view):
        action = self.decide(view)
        self.last, self.seen = action, view
        return action

    def decide(self, view):
        return super().act(view)

    def moved(self, view):
        return view.segment != self.segment

    def ahead(self, view):
        return view.right if self.target > view.segment else view.left


class GivesUpEarly(ReferenceController):
    def __init__(self, start, target):
        super().__init__(start, target, retries=4)


class NeverGivesUp(ReferenceController):
    def __init__(self, start, target):
        super().__init__(start, target, retries=10**9)


class KeepsCountAfterMoving(Remembering):
    def decide(self, view):
        if self.last != "switch":
            self.segment = view.segment
        return super().decide(view)


class KeepsCountAfterSwitching(Remembering):
    def decide(self, view):
        if self.last == "switch":
            self.segment = view.segment
        return super().decide(view)


class BlindAfterSwitching(Remembering):
    """Takes the segment beyond its partner for free."""

    def decide(self, view):
        blind = self.last == "switch" and not self.ahead(view).oncoming
        return super().decide(seeing(view, FREE) if blind else view)


class SensesLate(Remembering):
    """While it gives way, it acts on the obstacle reading of the turn before."""

    def decide(self, view):
        if self.last == "retry":
            view = seeing(view, replace(self.ahead(view), blocked=self.ahead(self.seen).blocked))
        return super().decide(view)


class DeafWhileGivingWay(Remembering):
    """Its radio sleeps from the third retry on."""

    def decide(self, view):
        if self.tries >= 3 and not self.moved(view):
            view = seeing(view, replace(self.ahead(view), oncoming=False))
        return super().decide(view)


class SkipsTheLastLook(Remembering):
    """Its fifth retry is made without a look."""

    def decide(self, view):
        if self.tries == 4 and not self.moved(view):
            view = seeing(view, replace(self.ahead(view), blocked=True))
        return super().decide(view)


class TooPolite(Remembering):
    """After giving way, it waits for an oncoming forklift to go round it."""

    def decide(self, view):
        if self.tries and not self.moved(view) and self.ahead(view).oncoming:
            return "wait"
        return super().decide(view)


class OvershootsAfterSwitching(Remembering):
    """It checks for its target only after a move of its own."""

    def __init__(self, start, target):
        super().__init__(start, target)
        self.onwards = "go_right" if target > start else "go_left"

    def decide(self, view):
        if self.last == "switch" and view.segment == self.target:
            return self.onwards
        return super().decide(view)


class CallsAtItsTarget(ReferenceController):
    """Its radio goes on asking for the next segment when it has arrived."""

    def __init__(self, start, target):
        super().__init__(start, target)
        self.direction = 1 if target > start else -1

    def heading(self, segment):
        return self.direction if self.started else 0


class NeedsRoomToFinish(Remembering):
    """It unloads only while no forklift behind it asks for its segment."""

    def __init__(self, start, target):
        super().__init__(start, target)
        self.behind = "left" if target > start else "right"

    def decide(self, view):
        if view.segment == self.target and getattr(view, self.behind).oncoming:
            return "wait"
        return super().decide(view)


FAULTY = (
    GivesUpEarly,
    NeverGivesUp,
    KeepsCountAfterMoving,
    KeepsCountAfterSwitching,
    BlindAfterSwitching,
    SensesLate,
    DeafWhileGivingWay,
    SkipsTheLastLook,
    TooPolite,
    OvershootsAfterSwitching,
    CallsAtItsTarget,
    NeedsRoomToFinish,
)
