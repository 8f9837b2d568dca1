"""A share in words."""

from decimal import ROUND_HALF_EVEN, Context, Decimal


def percent(share: float | None, decimals: int | None = 1, rounding: str = ROUND_HALF_EVEN) -> str:
    """With `decimals` of None, to three digits. Only all is 100%, and only none is 0%."""
    if share is None:
        return "-"
    exact = 100 * Decimal(repr(float(share)))
    step = Decimal(10) ** -(1 if decimals is None else decimals)
    if decimals is None or 0 < exact < step:
        shown = Context(3 if decimals is None else 2, rounding).normalize(exact)
    else:
        shown = exact.quantize(step, rounding)
    return f"{100 - step if exact < shown == 100 and rounding == ROUND_HALF_EVEN else shown:f}%"
