"""The reference controllers' settings."""

from cobot_test.core.settings import NonNegative, Positive, Settings


class StopSettings(Settings):
    """The reference controller's figures, in SI units.

    Attributes:
        top_speed: the zone is sized for this speed, or for the arm's own if that is higher.
        programme_speed: with a programme, the zone is sized for its top speed too, and allows for
            what person and arm travel between two answers.
        buffer: the arm stops this far outside the zone.
        resume_gap, resume_after: it resumes once this much more has been clear for this long.
        stale_after: it stops if the newest detections are older.
    """

    top_speed: NonNegative = 0.5
    programme_speed: bool = True
    buffer: NonNegative = 0.2
    resume_gap: NonNegative = 0.1
    resume_after: NonNegative = 0.5
    stale_after: Positive = 0.25
