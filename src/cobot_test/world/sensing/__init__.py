"""What sensors read of a workplace: the renderer, beams and labels."""
