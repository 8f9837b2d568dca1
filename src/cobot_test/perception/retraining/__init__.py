"""A better perception model from what a campaign found."""
