"""A share in words. It imports nothing, because the commands load it at their start."""


def show_share(share: float | None) -> str:
    """To one decimal. Only all is 100%, and only none is 0%."""
    if share is None:
        return "-"
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"
