"""Films, previews and plans."""
