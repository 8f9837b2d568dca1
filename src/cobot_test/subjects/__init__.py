"""What a scenario is run against."""
