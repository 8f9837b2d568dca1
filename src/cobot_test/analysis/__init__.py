"""What recorded tests show: clusters, explanations, causes and statistics."""
